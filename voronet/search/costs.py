"""The tuned constants of the search. They choose among exact methods, and change no answer.

Costs are in processor cycles. They were fitted by hand to timings of the data sets in
`benchmarks/`, on the AVX-512 machine that docs/benchmarks.md names.
"""

# NumPy, and when to leave it: kernels are loaded once it has had as long as loading them takes.
NUMPY_CALL = 1e5
NUMPY_POINT = 25.0
NUMPY_COORDINATE = 4.0
NUMPY_NETWORK_STEP = 6.0  # a weight or a link
START_NUMBA = 1.5e9
LOAD_KERNELS = 6e7
START_THREAD = 1e6
COUNT_CORES = 5e8  # an estimate: importing joblib, which a small job in NumPy does not repay

# The steps that kernels count.
NETWORK_ROW = 20
NETWORK_STEP = 1 / 8
GRID_ROW = 4.0  # times the square of the dimensions
SCAN_ROW = 60
SCAN_COORDINATE = 1 / 14
TREE_ROW = 500  # up to UNTRIED_DIMENSIONS
TREE_VISIT = 50
TREE_VISIT_AXIS = 3
FILTER_ROW = 300
FILTER_ROTATION = 1.2  # a feature, for each panel of 16 axes
FILTER_STEP = 20  # a block's stage, or a group's centres or boxes; their axes come on top
FILTER_CENTRE_AXIS = 4
FILTER_BOX_AXIS = 6
FILTER_REFINE = 120
WIDE_VECTOR_GAIN = 1.8  # for the scans, which wait on arithmetic; the tree waits on branches
SELECT_POINT = 80  # for each of the k
SHARES_ROW = 100
MEASURE_POINT = 10  # in float64; its coordinates come on top

# Which indexes are tried.
GRID_DIMENSIONS = 6
UNTRIED_DIMENSIONS = 3  # up to here the plain tree wins
TREE_DIMENSIONS = 32
MANHATTAN_TREE_DIMENSIONS = 128
UNROTATED_DIMENSIONS = 20  # only beyond these can a filter do without principal axes
ROTATED_DIMENSIONS = 2048
ALWAYS_SCANNED = 400  # points
GRID_NEIGHBOURS = 32
MOST_NEIGHBOURS = 256  # for more, NumPy's partition beats keeping them in order
MEASURED_CLASS = 100  # points; a larger class gets its own index for the distances to it
TRIAL_ROWS = 128
SAFE_RADII = 3e9  # the most that is spent on finding them

# Sizes of tables.
INDEXED_ROWS = 1000  # from here on, kernels are loaded when a table is compiled
STORED_ROWS = 4000  # for fewer, building the index again is as quick as reading it
SAMPLE_ROWS = 100_000  # the most that a grid is fitted to
NEIGHBOUR_ROWS = 256  # an estimate: fewer queries do not repay building an index
