# People and clothes to paste, for `prepare --colour`. They need no teacher.
sets:
  ccp: {folder: "${DATA}/ccp", side_px: 160}
  bodies: {folder: "${DATA}/bodies/side"}
  overhead: {folder: "${DATA}/bodies/overhead", from_above: true}
