"""How many rows training draws by default. Only the sizes of the job count, never a clock."""

from voronet.prototypes.annealing import rows_reviewed

CHOICE = 8e10  # operations for all the trials that choose settings
_FINAL = 4e10  # for the steps of the run that counts
_TRIAL = _FINAL / 16


def _operations(method: str, n_prototypes: int, d: int) -> float:
    """What one step costs, in the time that one coordinate of one distance takes."""
    distances = (n_prototypes + 32) * (d + 8)
    if method == "gmlvq":
        return 40_000 + distances + 10 * d * d
    return 4_000 + 1.5 * distances + 100 * d if method == "soft" else 4_000 + distances


def final_steps(method: str, n_rows: int, n_prototypes: int, d: int, spare: float = 0) -> int:
    """Steps for the run that counts: a fixed effort, but enough for each prototype to settle."""
    afforded = (_FINAL + spare) / _operations(method, n_prototypes, d)
    if method == "soft":
        return int(min(200 * n_rows, max(afforded, 1000 * n_prototypes)))
    wanted = min(40 * n_rows, max(200_000, 500 * n_prototypes))
    return int(
        min(max(wanted, min(400 * n_rows, 40_000)), max(afforded, 20_000, 100 * n_prototypes))
    )


def trial_steps(method: str, n_rows: int, n_prototypes: int, d: int) -> int:
    """Steps for a run that only compares settings."""
    steps = final_steps(method, n_rows, n_prototypes, d)
    afforded = _TRIAL / _operations(method, n_prototypes, d)
    return int(min(steps / 4, max(afforded, steps * _TRIAL / _FINAL)))


def trial_cost(method: str, n_rows: int, n_prototypes: int, d: int) -> float:
    """The operations of such a run."""
    rows = steps = trial_steps(method, n_rows, n_prototypes, d)
    if method == "soft":
        rows += rows_reviewed(steps, n_rows, n_prototypes)
    return rows * _operations(method, n_prototypes, d)
