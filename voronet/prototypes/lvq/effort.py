"""How many rows training draws by default. Only the sizes of the job count, never a clock."""

from voronet.prototypes import settings
from voronet.prototypes.lvq.annealing import rows_per_round


def _operations(method: str, n_prototypes: int, d: int) -> float:
    """What one step costs, in the time that one coordinate of one distance takes."""
    distances = (n_prototypes + 32) * (d + 8)
    if method == "gmlvq":
        return 40_000 + distances + 10 * d * d
    return 4_000 + 1.5 * distances + 100 * d if method == "soft" else 4_000 + distances


def final_steps(method: str, n_rows: int, n_prototypes: int, d: int, spare: float = 0) -> int:
    """Steps for the run that counts: a fixed effort, but enough for each prototype to converge."""
    afforded = (settings.FINAL_OPERATIONS + spare) / _operations(method, n_prototypes, d)
    if method == "soft":
        return int(min(200 * n_rows, max(afforded, 1000 * n_prototypes)))
    wanted = min(40 * n_rows, max(200_000, 500 * n_prototypes))
    least = min(400 * n_rows, 40_000)
    return int(min(max(wanted, least), max(afforded, 20_000, 100 * n_prototypes)))


def trial_steps(method: str, n_rows: int, n_prototypes: int, d: int) -> int:
    """Steps for a run that only compares hyperparameters."""
    steps = final_steps(method, n_rows, n_prototypes, d)
    afforded = settings.FINAL_OPERATIONS / _operations(method, n_prototypes, d)
    return int(min(steps / 4, settings.TRIAL_SHARE * max(afforded, steps)))


def trial_cost(method: str, n_rows: int, n_prototypes: int, d: int) -> float:
    """The operations of such a run."""
    rows = steps = trial_steps(method, n_rows, n_prototypes, d)
    if method == "soft":
        rows += settings.ROUNDS * rows_per_round(steps, n_rows, n_prototypes)
    return rows * _operations(method, n_prototypes, d)
