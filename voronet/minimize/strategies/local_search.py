"""Iterated local search that keeps every row: shrink, retrain with boosting, repair, prune."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voronet.minimize.gradient.kernels import BATCH
from voronet.minimize.gradient.training import train
from voronet.minimize.passes import pruning, refitting, rewiring
from voronet.minimize.restarts import Deadline
from voronet.minimize.settings import LocalSearchSettings
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.frames import in_float32
from voronet.minimize.state.working import Costs, WorkingNetwork
from voronet.support.arrays import LabelledRows


class ChainInputs(NamedTuple):
    """What all chains share."""

    table: LabelledRows  # working rows
    transfer: LabelledRows
    costs: Costs
    settings: LocalSearchSettings
    deadline: Deadline


class SearchChain(NamedTuple):
    """One restart. Both networks have every row right, where rows can be told apart at all."""

    repair: Callable[[Coverage], None]  # what makes every row right again
    best: WorkingNetwork
    current: WorkingNetwork
    row_weights: np.ndarray  # high for the rows that are often missed
    step: float  # the share of the size to take away next
    idle: int  # rounds since `best` last gained


def begin(
    network: WorkingNetwork,
    repair: Callable[[Coverage], None],
    inputs: ChainInputs,
    rng: np.random.Generator,
) -> SearchChain:
    """A chain from any network."""
    coverage, row_weights = _retrain(network, np.ones(len(inputs.table.codes)), inputs, rng)
    repair(coverage)
    pruning.prune(coverage, inputs.costs)
    network = coverage.network()
    return SearchChain(repair, network, network, row_weights, inputs.settings.first_step, 0)


def advance(chain: SearchChain, inputs: ChainInputs, rng: np.random.Generator) -> SearchChain:
    """One try at a smaller network. A slightly larger one is followed too, as a way round."""
    costs, settings = inputs.costs, inputs.settings
    coverage = Coverage(chain.current, inputs.table)
    size = chain.current.size(costs)
    goal = size - max(chain.step * size, 0.5)
    rewiring.shrink(coverage, costs, goal, rng, noise=0.3 + 0.1 * chain.idle)
    softened = coverage.network().scaled(settings.softening)
    coverage, row_weights = _retrain(softened, chain.row_weights, inputs, rng)
    chain.repair(coverage)
    pruning.prune(coverage, costs)

    network = coverage.network()
    size = coverage.size(costs) if coverage.right().all() else np.inf
    least = chain.best.size(costs)
    idle = 0 if size < least - 0.5 else chain.idle + 1
    chain = chain._replace(row_weights=row_weights, idle=idle)
    if size < least:
        return chain._replace(best=network, current=network)
    current = network if size < settings.accepted_growth * least + 0.5 else chain.best
    step = max(settings.step_decay * chain.step, settings.least_step)
    return chain._replace(current=current, step=step)


def _retrain(
    network: WorkingNetwork, row_weights: np.ndarray, inputs: ChainInputs, rng: np.random.Generator
) -> tuple[Coverage, np.ndarray]:
    """Train on the rows and, so that cells keep a shape that suits new rows, the transfer set."""
    table, transfer, costs, settings, deadline = inputs
    n = len(table.codes)
    row_weights = 1 + settings.weight_memory * (row_weights - 1)
    both = in_float32(table).joined(transfer)
    draws = int(np.clip(n / 50, 30, 120)) * BATCH
    fewest_missed = np.inf
    for epoch in range(settings.epochs):
        fade = settings.fade**epoch
        real = np.repeat(np.arange(n), rng.multinomial(draws, row_weights / row_weights.sum()))
        n_synthetic = int(draws * settings.synthetic_a_row * fade)
        synthetic = n + rng.integers(len(transfer.codes), size=n_synthetic)
        picks = rng.permutation(np.append(real, synthetic))
        optimiser = replace(settings.optimiser, decay=settings.optimiser.decay * fade)
        coverage = Coverage(train(network, both, picks, optimiser), table, row_weights.copy())
        rewiring.relink(coverage, penalty=0.5 if costs.link < costs.plane else 4)
        network = coverage.network()
        missed = ~coverage.right()
        if missed.sum() <= fewest_missed:
            best = coverage
            fewest_missed = missed.sum()
        if not missed.any() or deadline.is_reached():
            break
        row_weights[missed] = np.minimum(2 * row_weights[missed] + n / 4000, max(n / 100, 8))
    return best, row_weights


def clean_up(network: WorkingNetwork, table: LabelledRows, costs: Costs) -> WorkingNetwork:
    """The network with nothing idle left, and its planes midway between their rows."""
    coverage = Coverage(network, table)
    pruning.merge_cells(coverage, costs)
    pruning.prune(coverage, costs)
    for _ in range(3):
        refitting.centre(coverage)
    pruning.drop_cells(coverage)
    pruning.drop_links(coverage)
    return coverage.network()


def round_cost(network: WorkingNetwork, table: LabelledRows) -> float:
    """What `advance` costs, roughly, in units of 50 ns."""
    n, d = table.rows.shape
    a_plane = 3e4 + 1500 * d + n * d / 200
    return 4e5 + network.n_planes * a_plane + (network.n_cells + network.n_links) * (8e3 + n / 4)
