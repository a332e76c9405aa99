"""The tuned constants of the search for a minimum separation.

Effort is in estimated simple operations, so that no result depends on the machine. These values
were set by hand; no benchmark derives them.
"""

# The portfolio.
EFFORT = 5e10  # in all
INTERPRETED_EFFORT = 1e9  # before anything is compiled
TURN_EFFORT = 3e9  # in one turn of a method
MOST_PLANES = 400  # a problem whose greedy start needs more is not a small one
MOST_VIOLATED = 128  # pairs that a goal names at a time

# The local search.
CHECKPOINT_EFFORT = 2e8  # between two chances to stop
SLOWDOWN = 100  # the interpreter takes about this many times as long as compiled code
SWEEPS = 4  # line searches in a move
JUMPS = 0.05  # the share of moves that start afresh, between the rows of a violated pair
GROWTH = 0.3  # what a violated pair gains in weight after a move that gained nothing
PLATEAU = 0.3  # gains that differ by less are about equal, so that the search can wander

# The gradient fit.
MOST_FITTED_PLANES = 6
ADAM_STEPS = 400
LEARNING_RATE = 0.3

# The set cover.
MOST_SPLITS = 30_000
MOST_WORKING_ROWS = 80
MOST_COVER_ENTRIES = 40_000
MOST_BRANCH_NODES = 300
