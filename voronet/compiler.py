"""The three ways to a model: from a table, from a fitted model, and from a file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voronet import limits, reduction
from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.inputs import Encoded
from voronet.core.integers import require_integers_apart
from voronet.core.network import Network
from voronet.core.precision import digest, round_origin
from voronet.core.provenance import Keeps, Provenance
from voronet.core.scaling import standardiser
from voronet.core.vote import Vote
from voronet.io.atomic import FilePath
from voronet.model import Model
from voronet.outliers import with_outliers
from voronet.rules import EncodedRule, NearestRule, rule_for
from voronet.search.costs import INDEXED_ROWS

_FAR_OFFSET = 1024  # in units of a feature's range


def compile(
    X: Any,
    y: Any,
    *,
    n_neighbors: int = 1,
    weights: str = "uniform",
    metric: str = "euclidean",
    scale: bool = False,
    condense: bool = True,
    max_distance: float | None = None,
    reject_rate: float | None = None,
    outlier_label: Any = None,
    prepare: bool = True,
) -> Model:
    """Compile the exact k-nearest-neighbour classifier of a labelled table.

    Parameters
    ----------
    X : array or data frame of shape (rows, features)
    y : array of shape (rows,)
        Labels of any one sortable type.
    n_neighbors : int
    weights : "uniform" or "distance"
        Each neighbour has one vote, or one over its distance.
    metric : "euclidean", "cosine" or "manhattan"
    scale : bool
        Measure distances after standardising each feature. The model still takes raw rows.
    condense : bool
        Drop the interior points that the label does not need. `kneighbors` and `class_distances`
        need them.
    max_distance, reject_rate, outlier_label : optional
        As for `Model.with_outliers`.
    prepare : bool
        Make a large model ready for fast `predict` now. Turn it off if you will only export.

    Examples
    --------
    >>> compile([[0, 0], [4, 0]], ["near", "far"]).predict([[1, 5]]).tolist()
    ['near']
    """
    names = validation.column_names(X)
    table = validation.as_table(X)
    limits.check_table(*table.shape)
    rows = validation.as_rows(table, names)
    labels = validation.as_labels(y, len(rows))
    validation.require_categorical(labels)
    require_integers_apart(X, rows, labels)
    scaling = standardiser(rows, metric) if scale and rows.size else Embedding()
    book = Codebook(
        rows,
        labels,
        shift=scaling.shift,
        matrix=scaling.matrix,
        metric=metric,
        feature_names=names,
        vote=Vote(n_neighbors, weights),
    )
    if not (max_distance is None and reject_rate is None and outlier_label is None):
        book = with_outliers(book, max_distance, reject_rate, outlier_label)
    provenance = Provenance(Keeps.BOUNDARY, table=digest(rows), scaled=bool(scale))
    return _compile_codebook(book, provenance, condense, prepare)


def convert(source: Any, X: Any = None, y: Any = None, *, condense: bool = True) -> Model:
    """Compile a `Codebook`, a `Network`, or a fitted model that classifies by nearest point.

    The rows `X` and labels `y` label, by vote, a source that has no labels of its own. A source
    that cannot be reproduced exactly raises a `ValueError`. `condense` is as for `compile`.
    """
    if isinstance(source, Model | Network):
        if X is not None or y is not None:
            raise ValueError(f"a {type(source).__name__} has its labels; leave out X and y")
        return source if isinstance(source, Model) else Model(source)
    if not isinstance(source, Codebook) or X is not None or y is not None:
        from voronet.adapters import as_source

        source = as_source(source, X, y)
    book = source.inner if isinstance(source, Encoded) else source
    model = _compile_codebook(_recentre(book), Provenance(Keeps.BOUNDARY), condense, True)
    return Model(EncodedRule(source.stage, model._rule)) if isinstance(source, Encoded) else model


def load(path: FilePath) -> Model:
    """Read a `.vnet` file, or a codebook in LVQ_PAK's `.cod` format. Neither can run code."""
    if Path(path).suffix.lower() == ".cod":
        from voronet.io.lvq_pak import read_codebook

        return convert(read_codebook(path))
    from voronet.io import vnet

    saved = vnet.read(path)
    return Model(rule_for(saved.source, saved.provenance, saved.plan))


def _recentre(book: Codebook) -> Codebook:
    """The same classifier, with a far offset taken off before the map can round it.

    Euclidean distances depend on neither `shift` nor `offset`.
    """
    if book.mapped or not book.embedding.is_affine or book.embedding.metric.normalises:
        return book
    centre = round_origin(book.points)
    left = centre if book.shift is None else centre - book.shift
    far = (abs(left) > _FAR_OFFSET * np.ptp(book.points, axis=0)).any()
    return replace(book, shift=centre, offset=None) if far else book


def _compile_codebook(
    book: Codebook, provenance: Provenance, condense: bool, prepare: bool
) -> Model:
    """Merge repeated points and drop interior ones; the boundary stays as it is."""
    n = len(book.points)
    merged, conflicts = reduction.merge_repeats(book)
    kept = reduction.condense(merged) if condense else merged
    provenance = replace(provenance, rows=n, conflicts=conflicts)
    # Users will ask about rows like all of the table's, not only like those at the boundary.
    table = None if kept is merged else book.decode(np.arange(n))
    model = Model(NearestRule(kept, provenance, table=table))
    return model.prepare() if prepare and n >= INDEXED_ROWS else model
