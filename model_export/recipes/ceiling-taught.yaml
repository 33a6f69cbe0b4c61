# The shipped ceiling model's data that needs `prepare --teachers`: few enough pictures for a CPU.
sets:
  door-2: {folder: "${FOOTAGE}/train/train-door-2", every: 7}
  door-4: {folder: "${FOOTAGE}/train/train-door-4", every: 7}
  doorway: {folder: "${FOOTAGE}/train/topdown-doorway", every: 9}
  pets: {folder: "${DATA}/pets", people: [], skip: ["dataset/test/*"], every: 10, side_px: 192}
