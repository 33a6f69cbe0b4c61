# The same rooms as whole frames, for the unified networks.
sets:
  whole-rooms: {folder: "${DATA}/rooms", from_above: true, whole_frames: true}
