"""Distillation with iterative pruning: start large, then shrink and retrain, round by round."""

import numpy as np

from voronet.minimize.gradient.kernels import BATCH
from voronet.minimize.gradient.training import Optimiser, train
from voronet.minimize.passes import pruning, rewiring
from voronet.minimize.settings import DistillationSettings
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import Costs, WorkingNetwork
from voronet.minimize.strategies.rare_classes import (
    StudentNetwork,
    TrainingSet,
    first_shares,
    keeping_classes,
)
from voronet.minimize.strategies.seeding import class_order, seed
from voronet.support.arrays import LabelledRows


def start(
    data: TrainingSet,
    prototypes: int,
    restart: int,
    settings: DistillationSettings,
    rng: np.random.Generator,
) -> StudentNetwork:
    """A trained network of a cell for each of about so many prototypes."""
    order = class_order(data.real.codes, restart, rng)
    first = seed(data.real, data.transfer, order, prototypes, rng)

    def step(transfer: LabelledRows) -> WorkingNetwork:
        return _train(first, transfer, 1, settings.optimiser, rng)

    return keeping_classes(step, data, first_shares(data), rng)


def shrink(
    student: StudentNetwork,
    data: TrainingSet,
    costs: Costs,
    size: float,
    settings: DistillationSettings,
    rng: np.random.Generator,
) -> StudentNetwork:
    """The student pruned to `size`, and retrained."""

    def step(transfer: LabelledRows) -> WorkingNetwork:
        n = min(len(transfer.codes), settings.pruning_rows)
        sample = transfer.take(_window(transfer, n, rng))
        pruned = _pruned(student.network, sample, costs, size, settings, rng)
        return _train(pruned, transfer, 1, settings.optimiser, rng)

    return keeping_classes(step, data, student.shares, rng, retry=student.keeps_classes)


def polish(
    student: StudentNetwork,
    data: TrainingSet,
    costs: Costs,
    settings: DistillationSettings,
    rng: np.random.Generator,
) -> StudentNetwork:
    """The student trained for longer and made sharper, but no larger."""
    size = student.network.size(costs) + 0.5

    def step(transfer: LabelledRows) -> WorkingNetwork:
        network = student.network
        sample = _sample(transfer, network, settings)
        for _ in range(3):
            network = _pruned(network, sample, costs, size, settings, rng)
            network = _train(network, transfer, 2, settings.optimiser, rng)
        network = _train(network.scaled(1.5), transfer, 5, settings.sharpening, rng)
        coverage = Coverage(network, sample.take(Coverage(network, sample).right()))
        pruning.drop_cells(coverage)
        return coverage.network()

    polished = keeping_classes(step, data, student.shares, rng, retry=student.keeps_classes)
    return polished._replace(fidelity=fidelity(polished.network, data, settings))


def fidelity(network: WorkingNetwork, data: TrainingSet, settings: DistillationSettings) -> float:
    """The share of the transfer set that the network has right."""
    return float(Coverage(network, _sample(data.transfer, network, settings)).right().mean())


def _sample(
    transfer: LabelledRows, network: WorkingNetwork, settings: DistillationSettings
) -> LabelledRows:
    return transfer.take(slice(settings.polishing_bits // max(network.n_planes, 1)))


def _window(transfer: LabelledRows, length: int, rng: np.random.Generator) -> np.ndarray:
    """Consecutive row numbers from a random start. The rows are shuffled already."""
    return (rng.integers(len(transfer.codes)) + np.arange(length)) % len(transfer.codes)


def _train(
    network: WorkingNetwork,
    transfer: LabelledRows,
    effort: float,
    optimiser: Optimiser,
    rng: np.random.Generator,
) -> WorkingNetwork:
    batches = int(effort * np.clip(len(transfer.codes) / 600, 60, 400))
    return train(network, transfer, _window(transfer, batches * BATCH, rng), optimiser)


def _pruned(
    network: WorkingNetwork,
    sample: LabelledRows,
    costs: Costs,
    size: float,
    settings: DistillationSettings,
    rng: np.random.Generator,
) -> WorkingNetwork:
    coverage = Coverage(network, sample)
    rewiring.relink(coverage, max(settings.link_penalty * len(sample.codes), 1))
    rewiring.shrink(coverage, costs, size, rng)
    return coverage.network()
