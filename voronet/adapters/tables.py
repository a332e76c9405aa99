"""The steps that take a raw table apart, fill and encode it, folded into an input stage."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import Normalizer, OneHotEncoder, OrdinalEncoder
from sklearn.utils.validation import check_is_fitted

from voronet import limits
from voronet.adapters import encoders
from voronet.adapters.branches import Branch, side_by_side
from voronet.adapters.features import RawCell, as_parts
from voronet.adapters.kinds import kind_of, refusal, rounding_refusal
from voronet.adapters.row_types import row_types
from voronet.adapters.selection import SELECTORS, require_width
from voronet.adapters.steps import as_embedding, prepend
from voronet.adapters.wrappers import is_identity, stages_of
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.inputs import Encoded, InputStage, Numeric
from voronet.core.inputs.cells import is_missing

_TABLE_STEPS = (ColumnTransformer, SimpleImputer, OneHotEncoder, OrdinalEncoder, Normalizer)
_PROBES = 16
_MOST_ROUNDING = 1e-4  # of a step's outputs, beside their spread


def split_steps(steps: list[Any]) -> tuple[list[Any], list[Any]]:
    """The steps up to the last that needs this module, and those after it."""
    ends = (place + 1 for place, step in enumerate(steps) if kind_of(step, _TABLE_STEPS))
    end = max(ends, default=0)
    return steps[:end], steps[end:]


def prepend_table_steps(
    steps: list[Any], codebook: Codebook, names: Any, dtype: np.dtype
) -> Codebook | Encoded:
    """What answers for raw rows as `codebook` does for the rows of `dtype` that `steps` give."""
    check_is_fitted(steps[0])
    n_columns = getattr(steps[0], "n_features_in_", codebook.n_features)
    branch = _run(steps, Branch.of([RawCell(j) for j in range(n_columns)]), dtype)
    require_width(branch.width, codebook.n_features)
    if not branch.is_unmapped:
        codebook = prepend([branch.embedding], codebook)
    parts = list(as_parts(steps[0], branch.features))
    if names is not None:
        # As in scikit-learn, a frame need not have the columns that are dropped.
        used = sorted({part.column for part in parts})
        places = {column: place for place, column in enumerate(used)}
        parts = [replace(part, column=places[part.column]) for part in parts]
        names = tuple(names[used])
        n_columns = len(used)
    order = [part.column for part in parts]
    only_reorders = sorted(order) == list(range(n_columns)) and parts == list(map(Numeric, order))
    if only_reorders and not branch.normalisations:
        return _reordered(codebook, np.argsort(order), names)
    stage = InputStage(parts, n_columns, names, normalisations=branch.normalisations)
    return Encoded(stage, replace(codebook, feature_names=stage.encoded_names))


def _reordered(book: Codebook, order: np.ndarray, names: Any) -> Codebook:
    """The codebook whose feature j is `book`'s feature ``order[j]``."""
    parts = {"shift": book.shift, "matrix": book.matrix}
    if not book.embedding.mixes_features:
        parts["offset"] = book.offset
    moved: dict[str, Any] = {name: part[order] for name, part in parts.items() if part is not None}
    if not (book.mapped and book.embedding.mixes_features):
        moved["points"] = book.points[:, order]
    return replace(book, feature_names=names, **moved)


def _run(steps: list[Any], branch: Branch, dtype: np.dtype) -> Branch:
    for step in steps:
        if is_identity(step):
            continue
        kind = kind_of(step, (*_TABLE_STEPS, *SELECTORS))
        if kind is None:
            branch = _map(step, branch, dtype)
            continue
        check_is_fitted(step)
        require_width(branch.width, getattr(step, "n_features_in_", branch.width))
        if kind is ColumnTransformer:
            branch = _by_column(step, branch, dtype)
        elif kind is SimpleImputer:
            branch = _impute(step, branch)
            dtype = step._fit_dtype if step._fit_dtype == np.float32 else np.dtype(np.float64)
        elif kind is Normalizer:
            branch = branch.normalised(step.norm)
        elif kind in SELECTORS:
            branch = branch.select(step.get_support(indices=True))
        else:
            branch = _encode(step, branch)
    return branch


def _by_column(step: Any, branch: Branch, dtype: np.dtype) -> Branch:
    branches = []
    for name, transformer, _ in step.transformers_:
        columns = step._transformer_to_input_indices[name]
        if transformer == "drop" or not len(columns):
            continue
        own = _run(list(stages_of(transformer)), branch.select(columns), dtype)
        weight = (step.transformer_weights or {}).get(name, 1)
        branches.append(own.then(Embedding(matrix=np.full(own.width, float(weight)))))
    return side_by_side(branches)


def _impute(step: Any, branch: Branch) -> Branch:
    is_scaled = not branch.is_unmapped
    passes_scaling = is_missing(step.missing_values) and branch.matrix.all()
    if not branch.is_separable or (is_scaled and not passes_scaling):
        raise refusal(step, "it comes after a step that changes its cells; impute first")
    fills = encoders.fills(step)
    kept = branch.select(list(fills))
    values = list(fills.values())
    if is_scaled:
        # Text can only have passed through, beside the columns that were scaled.
        numbers = np.array([0 if isinstance(value, str) else value for value in values], float)
        unscaled = zip(values, kept.embedding.invert(numbers).tolist(), strict=True)
        values = [value if isinstance(value, str) else number for value, number in unscaled]
    filled = [encoders.impute(step, *pair) for pair in zip(kept.features, values, strict=True)]
    indicated = step.indicator_.features_ if step.add_indicator else ()
    indicators = [encoders.indicate(step, branch.features[j]) for j in indicated]
    return side_by_side([kept._replace(features=filled), Branch.of(indicators)])


def _encode(step: Any, branch: Branch) -> Branch:
    if not (branch.is_separable and branch.is_unmapped):
        raise refusal(step, "its categories are computed by earlier steps; encode first")
    encode = encoders.one_hot if isinstance(step, OneHotEncoder) else encoders.ordinal
    slots = [slot for j, feature in enumerate(branch.features) for slot in encode(step, j, feature)]
    limits.check_encoding(branch.width, len(slots))
    return Branch.of(slots)


def _map(step: Any, branch: Branch, dtype: np.dtype) -> Branch:
    """Append an affine step, unless it rounds too much on rows like those it was fitted on."""
    dtype = row_types([step], dtype)[0]
    embedding = as_embedding(step, dtype)
    require_width(branch.width, step.n_features_in_)
    width = embedding.affine(np.empty((0, branch.width))).shape[1]
    variances = 1 if getattr(step, "whiten", False) else getattr(step, "explained_variance_", 1)
    spread = np.sqrt(np.max(variances))
    outputs = np.random.default_rng(0).normal(size=(_PROBES, width)) * spread
    rows = embedding.invert(outputs).astype(dtype)
    expected = embedding.affine(rows.astype(np.float64))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        errors = np.asarray(step.transform(rows)) - expected
    if not abs(errors).max() <= _MOST_ROUNDING * spread:
        raise rounding_refusal(step, dtype)
    return branch.then(embedding)
