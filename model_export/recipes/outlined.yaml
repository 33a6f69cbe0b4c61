# Data that the verifier and the grid model's fine-tuning share, for `prepare --colour --outlines`.
# The verifier's model card says where each set comes from.
sets:
  footage:
    folder: ${FOOTAGE}/train
    # The first two are held back for choosing checkpoints; the rest look straight down, unlabelled.
    skip: ["sbi-*", "ucsdbs-*", "topdown-*", "train-door-*"]
    every: 2
  voc: {folder: "${DATA}/voc"}  # only the annotations that name VOC2007
  capston: {folder: "${DATA}/capston", trust: noisy, every: 2, side_px: 288}
  person1: {folder: "${DATA}/person1", trust: noisy, every: 12, side_px: 288}
  cctv: {folder: "${DATA}/cctv/data/train", people: [1, 3, 6], trust: noisy, side_px: 448}
  coco128: {folder: "${DATA}/coco128", cars: [2, 5, 7], cats: [15], dogs: [16], animals: [14, 17, 18, 19, 20, 21, 22, 23]}
  cocomini: {folder: "${DATA}/cocomini"}
  pets: {folder: "${DATA}/pets/dataset/valid", cats: [0], dogs: [1], trust: noisy, side_px: 192}
