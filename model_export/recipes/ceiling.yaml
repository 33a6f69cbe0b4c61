# Real views from straight above, for `prepare --colour --outlines`.
sets:
  ceris-1: {folder: "${DATA}/ceris/Dataset_Part1", trust: exact, from_above: true, most_alike: 999, side_px: 576}
  ceris-2: {folder: "${DATA}/ceris/Dataset_Part2", trust: exact, from_above: true, most_alike: 999, side_px: 576}
