# One person in one low room, as the unified networks' paper trained on.
sets:
  paper: {folder: "${DATA}/paper/train", from_above: true, whole_frames: true}
