# For low cameras that look straight down. Pictures with people seen from the side are not used.
sets:
  doors: {folder: "${DATA}/doors", trust: exact, from_above: true, most_alike: 999, side_px: 576}
  door: {folder: "${DATA}/bodies/door", from_above: true}
  overhead: {folder: "${DATA}/bodies/overhead", from_above: true}
  dogs: {folder: "${DATA}/rendered-pets/dog", cutouts: dog}
  cats: {folder: "${DATA}/rendered-pets/cat", cutouts: cat}
  voc: {folder: "${DATA}/voc", every: 2}  # only the annotations that name VOC2007
  houses: {folder: "${DATA}/houses", every: 2}
