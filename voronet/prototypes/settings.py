"""The tuned constants of LVQ, its starts and the self-organising map.

There is no record of the tables that any one value was tuned on. `python -m benchmarks prototypes`
measures the default LVQ as a whole, so run it after a change.
"""

# Outliers and starts
OUTLIER_RATIO = 16  # of squared distances, so an outlier is 4 times as far as the other rows
ROWS_PER_CENTRE = 200  # that k-means samples
LLOYD_STEPS = 10

# The online rules and GMLVQ
FIRST_RATES = {"lvq1": 0.03, "olvq1": 0.1, "lvq2.1": 0.02, "lvq3": 0.02, "glvq": 0.1}
FIRST_RATES |= {"soft": 0.1, "gmlvq": 0.03}
WINDOW = 0.2  # of LVQ2.1 and LVQ3
LVQ3_RATE_SHARE = 0.1  # Kohonen's epsilon
STEEPNESS = 8.0  # of GLVQ's sigmoid
CHECKPOINTS = 10
HALF_LIFE = 100  # partial_fit's rate has halved after this many rows a prototype
BATCH = 128  # rows to a step of Adam

# The soft rule. No one (inverse temperature, jitter) suits both clean and noisy tables; noise and
# few rows favour a low first value. They stand in order of preference when the evidence is weak.
CANDIDATES = ((14, 0.4), (28, 0.4), (6, 0.6), (14, 0.7), (7, 0.3), (20, 0.1), (56, 0.2), (4, 0.6))
GCE_Q = 0.3  # generalised cross-entropy's q: 0 is cross-entropy, and 1 the absolute error
FAINT_LOG_WEIGHT = 5.0  # weights below exp(-this) of the largest on their side are left out
SAFE_LOG_WEIGHT = 7.0  # so are rows whose nearest rival weighs exp(-this) of their own prototype
SHARED_VARIANCE = 0.9  # the part of Adam's second moment that a prototype's features share
ROUNDS = 12
RELOCATING_ROUNDS = range(1, 7)  # the later rounds let the prototypes converge
REVIEWED_PER_PROTOTYPE = 30  # the fewest rows that a round looks at
CATCH_UP_RATES = (0.005, 0.01, 0.02, 0.04)

# Model selection, and budgets in the operations that `lvq.effort` counts
FOLDS = 5
MOST_HELD_OUT = 20_000  # rows a fold
ELIMINATION_ERRORS = 2.5  # a candidate this many standard errors behind leaves the race
FEWEST_TO_SELECT = 50  # rows; fewer cannot tell candidates apart
ROWS_PER_PROTOTYPE = 8  # the default size leaves at least so many
LARGEST_SIZE = 512  # by default, or 4 a class
SELECTION_OPERATIONS = 8e10  # for all trials together
FINAL_OPERATIONS = 4e10  # for the run that counts
TRIAL_SHARE = 1 / 16  # of that, for one trial

# The self-organising map
MAP_ROWS_PER_UNIT = 50  # a pass over a large table samples this many
MAP_LEAST_ROWS = 20_000
MAP_FIRST_RATE = 0.5
SMALLEST_CLUSTER = 5  # rows; fewer far ones are outliers
