"""Which checks each claim calls for."""

from dataclasses import replace
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.precision import digest
from voronet.core.provenance import Keeps
from voronet.core.summary import Summary
from voronet.export.onnx.names import NEIGHBORS
from voronet.support.choices import VERIFY_AGAINST
from voronet.support.parameters import require_choice, require_count
from voronet.verification import references
from voronet.verification.artefacts import Artefact, Stored, open_artefact
from voronet.verification.audit import Audit
from voronet.verification.oracles import NearestPointOracle, Oracle
from voronet.verification.outputs import OUTPUTS
from voronet.verification.report import Check, Verification

_SOURCE = "name the .vnet that it was exported from as source (--source)"

Findings = tuple[list[str], list[Check], list[str]]  # references, checks and notes


def verify(
    artefact: Any,
    X: Any,
    y: Any,
    *,
    source: Any = None,
    against: str = "auto",
    probes: int | None = None,
    max_rows: int | None = None,
    random_state: int | None = 0,
) -> Verification:
    """Run a model or file against what it claims to keep, on rows and beside its boundary.

    Parameters
    ----------
    artefact : path of an .onnx, .vnet, .cod or .h file, Model, or onnx.ModelProto
        A header is built with the C compiler and run, with whatever code it holds.
    X, y : the rows and their labels
        The table that the model was compiled from makes the strongest check.
    source : the same kinds as `artefact`, optional
        The model that the artefact was exported from, to be trusted in place of its own arrays.
    against : "auto", "table" or "model"
        Whether `X` and `y` are the table that the model was made from, or other rows, on which
        it is held to its stored arrays. "auto" goes by the fingerprint that `compile` and
        `minimize` leave in the summary; a converted model has none.
    probes, max_rows : int, optional
        The most probes and rows to check. By default, as many as a fixed amount of work allows.
    random_state : int or None

    Raises
    ------
    ValueError
        If there is nothing to hold the artefact to, or the right reference is in doubt.

    Examples
    --------
    >>> import voronet
    >>> X, y = [[0, 0], [4, 0]], ["near", "far"]
    >>> verify(voronet.compile(X, y), X, y).ok, verify(voronet.compile(X, y[::-1]), X, y).ok
    (True, False)
    """
    require_choice("against", against, VERIFY_AGAINST)
    for name, count in {"probes": probes, "max_rows": max_rows}.items():
        if count is not None:
            require_count(name, count)
    subject = open_artefact(artefact)
    if source is not None:
        subject = _trusting(source, subject)
    stored = subject.stored
    rows = subject.columns.read(X, subject.feature_names, subject.n_features)
    if not len(rows):
        raise ValueError("verify needs at least one row")
    summary, trusted = subject.summary, source is not None
    is_table = _is_own_table(subject, rows, trusted) if against == "auto" else against == "table"
    audit = Audit(subject, rows, validation.as_labels(y, len(rows)), max_rows, random_state)

    if summary.keeps == Keeps.BOUNDARY and is_table:
        assert stored is None or isinstance(stored, Codebook)
        texts, checks, notes = _against_table(audit, stored, probes)
    else:
        texts, checks, notes = _against_model(audit, stored, probes, is_table, trusted)
    if not checks:
        raise ValueError(
            "nothing to verify against: the tables of a header, of layers and of an integer model "
            f"are not read back, and this is not the table that it was compiled from; give "
            f"that table, or {_SOURCE}"
        )
    if subject.columns.stage and not trusted:
        notes.append("the description of the input stage is taken on trust")
    if subject.altered:
        checks.append(Check("checksum", 1, 0, 0, 1))
        notes.append("the file has been altered since voronet wrote it")
    if len(audit.places) < len(rows):
        notes.append(f"a sample of {len(audit.places):,} rows was run; max_rows sets its size")
    agreement = audit.right / len(audit.places)
    reference = "; ".join(texts)
    return Verification(summary.keeps, reference, len(rows), agreement, tuple(checks), tuple(notes))


def _is_own_table(subject: Artefact, rows: np.ndarray, trusted: bool) -> bool:
    summary = subject.summary
    if summary.table is None:
        return False
    is_own = digest(subject.columns.features(rows)) == summary.table
    if not is_own and summary.rows == len(rows) and not trusted:
        raise ValueError(
            f"the model was compiled from {len(rows):,} rows, but not from these: one value at "
            "least differs. To see where the model departs from this table, set against "
            "(--against) to 'table'. If these are meant to be other rows, set it to 'model'"
        )
    return is_own


def _trusting(source: Any, subject: Artefact) -> Artefact:
    """`subject`, with the arrays and the input stage of `source` in place of its own."""
    origin = open_artefact(source)
    if origin.altered:
        raise ValueError("source has been altered since voronet wrote it, so it cannot be trusted")
    if origin.stored is None:
        raise ValueError(f"source's tables are not read back; {_SOURCE}")
    ours, theirs = _claim(subject.summary), _claim(origin.summary)
    if ours != theirs:
        raise ValueError(f"source is another model: it keeps {theirs}, and the artefact {ours}")
    if origin.outputs and (lacking := subject.outputs.keys() - origin.outputs.keys()):
        raise ValueError(f"source lacks the output {min(lacking)!r}; {_SOURCE}")
    return replace(subject, stored=origin.stored, columns=origin.columns)


def _claim(summary: Summary) -> str:
    claim = f"{summary.keeps} on {summary.features} features"
    if summary.n_neighbors > 1:
        claim += f", by {summary.n_neighbors} neighbours with {summary.weights} weights"
    return claim if summary.max_distance is None else f"{claim}, up to {summary.max_distance}"


def _against_table(audit: Audit, stored: Codebook | None, count: int | None) -> Findings:
    """Hold the artefact to the table's own boundary."""
    table = audit.features(audit.rows)
    reference = references.table_reference(audit.artefact, stored, table, audit.codes)
    first = reference.oracles[0]
    probes = audit.probe(references.seed_points(stored, first), first, count)
    tried = [(audit.check_probes(oracle, *probes), oracle) for oracle in reference.oracles]
    beside, best = min(tried, key=lambda pair: pair[0].faults)
    on_rows = audit.check_rows(best, best.distinct)
    notes = list(reference.notes)
    if beside.faults and stored is None and audit.artefact.summary.table is None:
        notes.append(f"if the model has an affine map of its own, {_SOURCE}")
    further = _check_outputs(audit, best, probes[0])
    rows_named = further.get(NEIGHBORS)
    if stored and rows_named and 2 * rows_named.faults > rows_named.checked:
        own, _ = references.stored_reference(audit.artefact, stored, audit.numbering)
        further[NEIGHBORS] = audit.check_output(own, NEIGHBORS, probes[0])
        notes.append(
            "the neighbours' row numbers do not follow this table's order, so they were held to "
            "the stored ones"
        )
    return [reference.text], [on_rows, beside, *further.values()], notes


def _check_outputs(audit: Audit, oracle: Oracle, probes: np.ndarray) -> dict[str, Check]:
    if not isinstance(oracle, NearestPointOracle):
        return {}
    present = (name for name in OUTPUTS if name in audit.artefact.outputs)
    return {name: audit.check_output(oracle, name, probes) for name in present}


def _against_model(
    audit: Audit,
    stored: Stored | None,
    count: int | None,
    is_table: bool,
    trusted: bool,
) -> Findings:
    """Hold the artefact to a minimised model's claim, and to the arrays that define it."""
    summary = audit.artefact.summary
    texts, checks, notes = [], [], []
    if summary.keeps == Keeps.TRAINING and is_table:
        texts.append("the table's labels")
        checks.append(audit.check_labels())
    elif summary.keeps == Keeps.TRAINING:
        notes.append(
            "this is not the table that the model was minimised from, so its labels need not be "
            "kept and were not checked; to check them, set against (--against) to 'table'"
        )
    elif summary.accuracy is not None:
        texts.append(f"an accuracy of {summary.accuracy:.2%} on {summary.judged_on}")
        checks.append(audit.check_accuracy())
        if checks[-1].faults:
            notes.append("the agreement falls further short of the claim than chance explains")
    if stored is None:
        notes.append(f"the boundary was not probed; for that, {_SOURCE}")
        return texts, checks, notes
    whose = "the source" if trusted else "the artefact"
    oracle, text = references.stored_reference(audit.artefact, stored, audit.numbering)
    if not checks and not trusted:
        notes.append(
            "this is not the table that the model was compiled from, so the stored arrays are "
            "taken on trust; to check them too, give that table, or source (--source)"
            if summary.keeps == Keeps.BOUNDARY and summary.table is not None
            else "the stored arrays are taken on trust; to check them too, give source (--source)"
        )
        if summary.keeps == Keeps.BOUNDARY and summary.table is None:
            notes.append("if these rows are its base points, set against (--against) to 'table'")
    probes = audit.probe(oracle.seed_points(), oracle, count)
    checks += [audit.check_rows(oracle), audit.check_probes(oracle, *probes)]
    checks += _check_outputs(audit, oracle, probes[0]).values()
    return [*texts, f"{text} stored in {whose}"], checks, notes
