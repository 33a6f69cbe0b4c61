# The data of the shipped cascade: those of grid's sets that need no teacher, seen from the side.
sets:
  footage:
    folder: ${FOOTAGE}/train
    # The first two are held back for choosing thresholds; the rest look straight down, unlabelled.
    skip: ["sbi-*", "ucsdbs-*", "topdown-*", "train-door-*"]
  voc: {folder: "${DATA}/voc"}  # only the annotations that name VOC2007
  human: {folder: "${DATA}/human", people: [0, 1], trust: noisy, skip: ["DJI_*"], side_px: 288}
  capston: {folder: "${DATA}/capston", trust: noisy, side_px: 288}
  cctv: {folder: "${DATA}/cctv", people: [1, 3, 6], trust: noisy, side_px: 448}
  coco128: {folder: "${DATA}/coco128"}
  cocomini: {folder: "${DATA}/cocomini"}
  houses: {folder: "${DATA}/houses"}
  deer: {folder: "${DATA}/deer", every: 3, side_px: 256}
  highway: {folder: "${DATA}/highway/datasets/train", people: [], unless: [1, 3], every: 3, side_px: 448}
  bodies: {folder: "${DATA}/bodies/side"}
