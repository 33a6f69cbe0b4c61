# Rendered views from straight above, for `prepare --colour`.
sets:
  floor: {folder: "${DATA}/bodies/floor", from_above: true}
  door: {folder: "${DATA}/bodies/door", from_above: true}
  rooms: {folder: "${DATA}/rooms", from_above: true, every: 3}
