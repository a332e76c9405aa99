"""One run of an artefact over rows and probes, within a fixed amount of arithmetic."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from voronet import progress
from voronet.core.labels import as_plain
from voronet.core.precision import Distinct, distinct_points
from voronet.support.arrays import chunks, sample_indices, thinned
from voronet.support.seeds import generator
from voronet.verification.artefacts import Artefact
from voronet.verification.oracles import Finding, NearestPointOracle, Oracle, classless
from voronet.verification.outputs import judge_output
from voronet.verification.probes import make_probes
from voronet.verification.references import Numbering
from voronet.verification.report import FAULT, KINDS, Check, Difference

# Multiplications for each set of inputs. The artefact's are vectorised, and so far cheaper.
ARTEFACT_WORK = 1e11
ORACLE_WORK = 2e9
FEWEST_INPUTS = 64
PROBES = 20_000

_LISTED = 10  # differences of each kind
_OUTPUT_ROWS = 500  # and as many probes
_PIECE_VALUES = 1 << 21
_FALSE_ALARMS = 1e-4  # how often chance alone may fail a true claim of accuracy


class Audit:
    """Runs `artefact` on all `rows`, or on a seeded sample, and keeps its answers."""

    def __init__(
        self,
        artefact: Artefact,
        rows: np.ndarray,
        labels: np.ndarray,
        max_rows: int | None,
        seed: int | None,
    ) -> None:
        self.artefact, self.rows, self.max_rows = artefact, rows, max_rows
        self.features = artefact.columns.features
        self.rng = generator(seed)
        self.numbering = Numbering(artefact)
        self.codes = self.numbering(labels)
        self.places = sample_indices(len(rows), self._most(ARTEFACT_WORK, artefact.cost), self.rng)
        answers = []
        with progress.bar("Running rows", len(self.places)) as advance:
            for part in chunks(len(self.places), rows.shape[1], _PIECE_VALUES):
                answers.append(artefact.answer(artefact.as_input(rows[self.places[part]])))
                advance(len(answers[-1]))
        self.answers = np.concatenate(answers)
        self.right = int(np.sum(self.answers == self.codes[self.places]))

    def _most(self, work: float, cost: float) -> int:
        return self.max_rows or max(FEWEST_INPUTS, int(work / cost))

    def _unlike_own(self, distinct: Distinct) -> tuple[np.ndarray, np.ndarray, int]:
        """Which answers to distinct rows differ from their votes, those votes, and of how many."""
        _, run, voted = np.intersect1d(self.places, distinct.rows, True, return_indices=True)
        votes = distinct.codes[voted]
        unlike = self.answers[run] != votes
        return run[unlike], votes[unlike], len(run)

    def check_rows(self, oracle: Oracle, own: Distinct | None = None) -> Check:
        """Hold the rows to `oracle`. Base points that get their `own` label need no search."""
        due, checked = np.arange(len(self.places)), len(self.places)
        if own is not None:
            due, _, checked = self._unlike_own(own)
        if (spare := len(due) - self._most(ORACLE_WORK, oracle.cost)) > 0:
            due = due[sample_indices(len(due), len(due) - spare, self.rng)]
            checked -= spare
        inputs = self.artefact.as_input(self.rows[self.places[due]])
        answers = self.answers[due]
        findings = oracle.judge(self.features(inputs), answers)
        return self._tally("rows", checked, findings, inputs, answers, self.places[due])

    def check_labels(self) -> Check:
        """Hold each distinct row to its own label; repeated rows vote."""
        distinct = distinct_points(self.artefact.as_input(self.rows), self.codes)
        due, votes, checked = self._unlike_own(distinct)
        answers, places = self.answers[due], self.places[due]
        findings = (
            classless(at, vote, answer)
            if answer < 0
            else Finding(at, vote, FAULT, "a training row must keep its label")
            for at, (vote, answer) in enumerate(zip(votes.tolist(), answers.tolist(), strict=True))
        )
        return self._tally("labels", checked, findings, self.rows[places], answers, places)

    def check_accuracy(self) -> Check:
        """A fault if the claimed accuracy exceeds the agreement here by more than chance."""
        from scipy.stats import hypergeom

        summary, n = self.artefact.summary, len(self.places)
        if not (judged := summary.judged_rows):
            raise ValueError("the model does not say how many rows its accuracy was judged on")
        right = self.right + round((summary.accuracy or 0) * judged)
        # Fisher's exact test, one-sided: both figures come from samples.
        short = hypergeom.cdf(self.right, n + judged, right, n) < _FALSE_ALARMS
        return Check("claim", n, 0, 0, int(short))

    def probe(
        self, points: np.ndarray, oracle: Oracle, count: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probes and the artefact's answers to them; by default as many as `oracle` can afford."""
        if count is None:
            affordable = min(ORACLE_WORK / oracle.cost, ARTEFACT_WORK / (10 * self.artefact.cost))
            affordable = min(affordable, 8 * _PIECE_VALUES / self.rows.shape[1])
            count = int(np.clip(affordable, FEWEST_INPUTS, PROBES))
        some = self.rng.permutation(len(self.places))[: _PIECE_VALUES // self.rows.shape[1] + 1]
        rows, answers = self.rows[self.places[some]], self.answers[some]
        probes = make_probes(self.artefact, rows, answers, points, count, self.rng)
        return probes, self.artefact.answer(probes)

    def check_probes(self, oracle: Oracle, probes: np.ndarray, answers: np.ndarray) -> Check:
        findings = oracle.judge(self.features(probes), answers)
        return self._tally("probes", len(probes), findings, probes, answers)

    def check_output(self, oracle: NearestPointOracle, name: str, probes: np.ndarray) -> Check:
        """Hold one of an ONNX file's further outputs to `oracle`, on some rows and `probes`."""
        most = min(_OUTPUT_ROWS, self._most(ORACLE_WORK / 8, oracle.cost))
        rows = self.artefact.as_input(self.rows[thinned(self.places, most)])
        inputs = np.concatenate([rows, thinned(probes, most)])
        answers = self.artefact.answer(inputs)
        values = self.artefact.outputs[name](self.artefact.columns.table(inputs))
        findings = judge_output(oracle, name, self.features(inputs), answers, values)
        return self._tally(name, len(inputs), findings, inputs, answers)

    def _tally(
        self,
        name: str,
        checked: int,
        findings: Iterable[Finding],
        inputs: np.ndarray,
        answers: np.ndarray,
        places: np.ndarray | None = None,
    ) -> Check:
        counts, listed = Counter[str](), []
        for at, expected, kind, reason in findings:
            counts[kind] += 1
            if counts[kind] <= _LISTED:
                row = None if places is None else int(places[at])
                labels = self._label(answers[at]), self._label(expected)
                (point,) = self.artefact.columns.table(inputs[[at]]).tolist()
                listed.append(Difference(kind, row, point, *labels, reason))
        ties, rounding, faults = (counts[kind] for kind in KINDS)
        return Check(name, checked, ties, rounding, faults, tuple(listed))

    def _label(self, code: int) -> str | float | None:
        return None if code < 0 else as_plain(self.numbering.labels[code])
