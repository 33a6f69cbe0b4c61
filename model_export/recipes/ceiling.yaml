# Real views from straight above, for `prepare --colour --teachers`.
sets:
  ceris-1: {folder: "${DATA}/ceris/Dataset_Part1", trust: exact, from_above: true, most_alike: 999, side_px: 576}
  ceris-2: {folder: "${DATA}/ceris/Dataset_Part2", trust: exact, from_above: true, most_alike: 999, side_px: 576}
  door-2: {folder: "${FOOTAGE}/train/train-door-2", from_above: true, every: 2}
  door-4: {folder: "${FOOTAGE}/train/train-door-4", from_above: true, every: 2}
