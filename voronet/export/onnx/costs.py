"""The tuned constants of the ONNX forms. They change a file's speed and size, never its answers.

They were fitted to onnxruntime's CPU provider on x86-64, with the data sets and the machine of
docs/benchmarks.md. Costs are in float32 multiplications.
"""

POINT_COST = 10  # of scoring a base point, beyond its width
GROUP_COST = 150  # of the checks on a group's best score
GROUP_COST_OF_MANY = 400  # the same, from `MANY_POINTS` on
MANY_POINTS = 1000
GROUP_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
SMALL_GROUP = 16  # up to this size, maxima are quicker across rows than along a group
RESCORING_COST = 8  # of a coordinate, for one row alone
RESCORED_POINT_COST = 80  # beyond its coordinates
MEASURING = 8  # how many times more either costs in float64
SPLIT_VOTES = 0.15  # the share of rows taken to have no sure majority
HANDS = 5  # for each neighbour of a majority, in `Groups.ranked`
MOST_STRUCK = 8  # for a larger majority, `TopK` is quicker
STEP_VALUES = 1 << 17  # the differences taken at once, so that they stay in the cache

INT8_PRODUCT_COST = 0.35
INT8_POINT_COST = 25
INT8_BULK = 8  # points within this many times the upper quartile of the lengths set the step
PCA_SHARES = (0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75)  # of the axes, to be tried
FEWEST_DIMENSIONS_TO_PREFILTER = 24  # fewer leave nothing to save
WORTHWHILE_PREFILTER = 0.9  # of the work without one

FEWEST_POINTS_FOR_GRID = 200  # scoring fewer is as fast, and the file smaller
GRID_LIST_LENGTH = {1: 2, 2: 6, 3: 12}  # by dimensions
GRID_LIST_GROWTH = {1: 1, 2: 2.5, 3: 5}  # for each neighbour beyond the first
GRID_STEP_BITS = {1: 4, 2: 2, 3: 1}
GRID_CHUNK_ROWS = 4096
