"""The names in a file that its writer and its reader share. Released files hold them too."""

INPUT = "X"
LABEL = "label"
CLASS_INDEX = "class_index"
PROBABILITIES = "probabilities"
CLASS_DISTANCES = "class_distances"
NEIGHBORS = "neighbors"
NEIGHBOR_DISTANCES = "neighbor_distances"

POINTS = "points"  # in equal groups of one class
GROUP_CLASS = "group_class"
GROUP_FILL = "group_fill"  # in a vote, how many of each group's points are not padding
TABLE_ROWS = "table_rows"
MINUS_SHIFT = "minus_shift"
MATRIX = "matrix"
OFFSET = "offset"

# The names in the metadata.
CLASSES = "classes"
FEATURE_NAMES = "feature_names"
GUARANTEE = "guarantee"
FORM = "form"
SUMMARY = "summary"
INPUTS = "inputs"  # only of a model with an input stage
CALIBRATION = "calibration"
