# The labelled data of the shipped ceiling model. Its model card says where each set comes from.
sets:
  footage:
    folder: ${FOOTAGE}/train
    skip: ["sbi-*", "ucsdbs-*", "topdown-*", "train-door-*"]
    every: 2
  voc: {folder: "${DATA}/voc"}
  human: {folder: "${DATA}/human", people: [0, 1], trust: noisy, every: 2, side_px: 288}
  capston: {folder: "${DATA}/capston", side_px: 288}
  person1: {folder: "${DATA}/person1", every: 8, side_px: 288}
  cctv: {folder: "${DATA}/cctv", people: [1, 3, 6], side_px: 448}
  coco128: {folder: "${DATA}/coco128"}
  cocomini: {folder: "${DATA}/cocomini"}
  houses: {folder: "${DATA}/houses"}
  ccp: {folder: "${DATA}/ccp/cutouts"}
  bodies: {folder: "${DATA}/bodies/side"}
  overhead: {folder: "${DATA}/bodies/overhead"}
  floor: {folder: "${DATA}/bodies/floor"}
  ceiling: {folder: "${DATA}/ceiling/train"}
