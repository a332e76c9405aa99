"""The names in a file that its writer and its reader share. Released files hold them too."""

INPUT = "X"
LABEL = "label"
CLASS_INDEX = "class_index"

POINTS = "points"  # in equal groups of one class
GROUP_CLASS = "group_class"
MINUS_SHIFT = "minus_shift"
MATRIX = "matrix"
OFFSET = "offset"

# Keys of the metadata.
CLASSES = "classes"
FEATURE_NAMES = "feature_names"
GUARANTEE = "guarantee"
FORM = "form"
SUMMARY = "summary"
INPUTS = "inputs"  # only of a model with an input stage
