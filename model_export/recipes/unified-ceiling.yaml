# Whole rendered rooms for the unified networks, and what is staged beside them.
sets:
  whole-rooms: {folder: "${DATA}/rooms", from_above: true, whole_frames: true}
  overhead: {folder: "${DATA}/bodies/overhead", from_above: true}
  floor: {folder: "${DATA}/bodies/floor", from_above: true}
  door: {folder: "${DATA}/bodies/door", from_above: true}
  bodies: {folder: "${DATA}/bodies/side"}
  dogs: {folder: "${DATA}/rendered-pets/dog", cutouts: dog}
  cats: {folder: "${DATA}/rendered-pets/cat", cutouts: cat}
  ccp: {folder: "${DATA}/ccp", side_px: 160}
  voc: {folder: "${DATA}/voc", every: 2}  # only the annotations that name VOC2007
  houses: {folder: "${DATA}/houses", every: 2}
