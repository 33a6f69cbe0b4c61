# The rest of that data, which needs no outlines. Pack it into the same corpus, with `--colour`.
sets:
  ccp: {folder: "${DATA}/ccp", side_px: 160}
  houses: {folder: "${DATA}/houses"}
  human: {folder: "${DATA}/human", people: [0, 1], trust: noisy, skip: ["DJI_*"], every: 3, side_px: 288}
  more-pets: {folder: "${DATA}/pets/dataset/train", cats: [0], dogs: [1], trust: noisy, side_px: 160}
  voc12: {folder: "${DATA}/voc12"}
  deer: {folder: "${DATA}/deer", every: 4, side_px: 256}
  highway: {folder: "${DATA}/highway/datasets/train", people: [], cars: [2, 5, 7], unless: [0, 1, 3], every: 3, side_px: 448}
  vehicles: {folder: "${DATA}/objects", people: [3], cars: [0, 1, 4], unless: [2], trust: noisy, every: 2, side_px: 224}
  ceris: {folder: "${DATA}/ceris", every: 3, side_px: 480, from_above: true}
  bodies: {folder: "${DATA}/bodies/side"}
  overhead: {folder: "${DATA}/bodies/overhead", from_above: true}
  floor: {folder: "${DATA}/bodies/floor", from_above: true}
