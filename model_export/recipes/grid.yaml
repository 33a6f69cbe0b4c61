# The real side views that the shipped networks learn from, for `prepare --colour --teachers`.
# The grid model's card says where each set comes from.
sets:
  footage:
    folder: ${FOOTAGE}/train
    # The first two are held back for choosing checkpoints; the rest look straight down.
    skip: ["sbi-*", "ucsdbs-*", "topdown-*", "train-door-*"]
  voc: {folder: "${DATA}/voc"}  # only the annotations that name VOC2007
  voc12: {folder: "${DATA}/voc12"}
  more-voc: {folder: "${DATA}/morevoc/JPEGImages", trust: noisy, side_px: 256}
  human: {folder: "${DATA}/human", people: [0, 1], trust: noisy, skip: ["DJI_*"], side_px: 288}
  capston: {folder: "${DATA}/capston", trust: noisy, side_px: 288}
  person1: {folder: "${DATA}/person1", trust: noisy, every: 8, most_alike: 12, side_px: 288}
  cctv: {folder: "${DATA}/cctv/data/train", people: [1, 3, 6], trust: noisy, most_alike: 8, side_px: 448}
  coco128: {folder: "${DATA}/coco128", cars: [2, 5, 7], cats: [15], dogs: [16], animals: [14, 17, 18, 19, 20, 21, 22, 23]}
  cocomini: {folder: "${DATA}/cocomini"}
  houses: {folder: "${DATA}/houses"}
  deer: {folder: "${DATA}/deer", every: 4, side_px: 256}
  pets: {folder: "${DATA}/pets", people: [], cats: [0], dogs: [1], trust: noisy, skip: ["dataset/test/*"], side_px: 192}
  highway: {folder: "${DATA}/highway/datasets/train", people: [], cars: [2, 5, 7], unless: [0, 1, 3], every: 2, most_alike: 40, side_px: 448}
  vehicles: {folder: "${DATA}/objects", people: [3], cars: [0, 1, 4], unless: [2], trust: noisy, every: 2, side_px: 224}
  car-park: {folder: "${DATA}/carpark/dataset/images", people: [], trust: noisy, every: 3, most_alike: 40, side_px: 512}
