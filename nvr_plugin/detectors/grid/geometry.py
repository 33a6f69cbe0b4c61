"""What the two networks' numbers mean. The weights depend on every one of them.

Both give five numbers for a box: a score as a logit, the offset of the centre across and down,
and the logarithms of the width and height. That score is a person's. A model that knows the other
labels adds a logit for each.
"""

CELL_PX = 8  # the finder gives one box a cell; offsets are in cells
UNIT_PX = 24  # and sizes in multiples of this
SIDE_STEP_PX = 16  # the sides of its input are multiples of this

CROP_SIZE = (48, 64)  # what the judge sees; offsets are in widths and heights of the crop
CROP_UNIT = 0.6  # and sizes in multiples of this share of them
CROP_MARGIN = 0.175  # around a proposal, as a share of its longer side
