# People, pets and clothes to paste, for `prepare --colour`. They need no teacher.
sets:
  ccp: {folder: "${DATA}/ccp", side_px: 160}
  bodies: {folder: "${DATA}/bodies/side"}
  overhead: {folder: "${DATA}/bodies/overhead", from_above: true}
  dogs: {folder: "${DATA}/rendered-pets/dog", cutouts: dog}
  cats: {folder: "${DATA}/rendered-pets/cat", cutouts: cat}
