"""A minimised network, what it may claim, and its report."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import digest
from voronet.core.provenance import Estimate, Keeps, Provenance
from voronet.minimize import checking, folds
from voronet.minimize.report import MinimizeReport, Recorder
from voronet.minimize.restarts import Restarts
from voronet.minimize.separation import Bound
from voronet.minimize.strategies.pruning_path import Choice, PruningPath
from voronet.minimize.strategies.rare_classes import KEPT_SHARE
from voronet.support.arrays import LabelledRows

_CHANCE = 1.5  # over the root of the rows: three standard errors of an accuracy, at least


class Minimised(NamedTuple):
    network: Network
    provenance: Provenance
    report: MinimizeReport


def of_training(
    network: Network,
    bound: Bound,
    kept: LabelledRows,
    table: LabelledRows,
    restarts: Restarts,
    recorder: Recorder,
) -> Minimised:
    """The result for a network that has the distinct rows `kept` of `table` right."""
    short = checking.shortened(network)
    if checking.surely_right(short, *kept).all():
        network = short
    report = recorder.report(
        network,
        accuracy=1,
        lower_bound=bound.planes,
        bound_reason=bound.reason,
        optimal=network.n_planes <= bound.planes,
        lost_classes=network.classes[checking.lost_classes(network, *table, share=0)].tolist(),
        cut_short=restarts.cut_short,
    )
    return _result(network, Provenance(Keeps.TRAINING), report, kept, table)


def of_choice(choice: Choice, path: PruningPath, table: LabelledRows, held_out: bool) -> Minimised:
    """The result for a network that validation rows chose."""
    network = choice.network
    n_rows = len(path.teacher_right)
    repeats = folds.count_repeats(path.folds)
    optimistic = 2 * repeats > n_rows or not all(fold.fair for fold in path.folds)
    report = path.recorder.report(
        network,
        choice.accuracy,
        source_accuracy=float(path.teacher_right.mean()),
        agreement=choice.agreement,
        optimistic=optimistic,
        lost_classes=network.classes[checking.lost_classes(network, *table, KEPT_SHARE)].tolist(),
        cut_short=path.restarts.cut_short,
    )
    if repeats:
        report.notes.append(f"Validation rows that repeat a training row: {repeats:,}.")
    estimate = Estimate(choice.accuracy, n_rows, held_out, optimistic)
    # Rows held out of many tiny classes reach only some of them, and may flatter.
    overall = float(np.mean(checking.answers(network, table.rows) == table.codes))
    if held_out and choice.accuracy - overall > _CHANCE / np.sqrt(n_rows):
        note = f"The held-out rows flatter this network: on all rows it scores {overall:.4f}."
        report.notes.append(note)
        estimate = replace(estimate, on_all_rows=overall)
    validation = path.folds[0].validation
    kept = validation.take(checking.surely_right(network, *validation))
    return _result(network, Provenance(Keeps.ACCURACY, estimate=estimate), report, kept, table)


def _result(
    network: Network,
    provenance: Provenance,
    report: MinimizeReport,
    kept: LabelledRows,
    table: LabelledRows,
) -> Minimised:
    """`kept` are the rows that the claim counts as right."""
    in_float32 = checking.surely_right(network, checking.as_float32(kept.rows), kept.codes).all()
    provenance = replace(
        provenance,
        lost_classes=tuple(map(str, report.lost_classes)),
        in_float32=bool(in_float32),
        table=digest(table.rows),
    )
    return Minimised(network, provenance, report)
