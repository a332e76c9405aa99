"""A teacher of the search's own: its best students, averaged with extremely randomised trees.

One small model varies much from one training to the next. The average varies far less, and so
does a student of it (Buciluă, Caruana and Niculescu-Mizil 2006).
"""

import numpy as np

from voronet.integer import teaching
from voronet.integer.batches import Batches, SoftRows
from voronet.integer.training import Outcome
from voronet.support.arrays import chunks, sample_indices

_TREES = 60
_MOST_TREE_ROWS = 50_000
_MOST_TREE_VALUES = 500_000  # rows times classes; each node of a tree stores every class


def taught_by_ensemble(
    members: list[Outcome], batches: Batches, rng: np.random.Generator
) -> Batches:
    """`batches`, with the ensemble's probabilities for its rows and for jittered ones."""
    from sklearn.ensemble import ExtraTreesClassifier

    most = min(_MOST_TREE_ROWS, _MOST_TREE_VALUES // batches.n_classes)
    picks = sample_indices(len(batches.rows), most, rng)
    trees = ExtraTreesClassifier(_TREES, random_state=rng.integers(2**31))
    trees.fit(batches.rows[picks], batches.codes[picks])

    def answered(rows: np.ndarray) -> SoftRows:
        shares = np.zeros((len(rows), batches.n_classes), np.float32)
        for part in chunks(len(rows), batches.n_classes, 1 << 20):
            shares[part, trees.classes_] = teaching.sharpened(trees.predict_proba(rows[part])) / 2
        for member in members:
            shares += member.probabilities(rows, batches.n_classes) / (2 * len(members))
        return SoftRows(rows, shares)

    real = batches.rows[sample_indices(len(batches.rows), teaching.MOST_SYNTHETIC, rng)]
    new = teaching.synthesise(batches.rows, batches, rng)
    taught = answered(np.vstack([new, real]))
    return batches._replace(taught=teaching.with_real_share(taught, len(real)))
