"""How a model did on labelled rows: its accuracy, each class's recall, and its confusions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voronet.core.labels import as_plain, find_classes
from voronet.core.precision import NO_CLASS
from voronet.support.text import aligned_lines

_MOST_PRINTED = 12  # classes; of more, only the worst are listed
_MOST_TABULATED = 2000  # classes, in `as_dict`'s confusion matrix
_LONGEST_LABEL = 24


@dataclass(frozen=True, eq=False)
class Score:
    """`labels` are the model's classes, and then any other label that was true or given.

    Examples
    --------
    >>> score = Score.of(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]), np.array([0, 1]))
    >>> score.accuracy, score.recall.tolist()
    (0.75, [0.5, 1.0])
    """

    labels: list[Any]
    truth: np.ndarray  # each row's index into `labels`
    answers: np.ndarray

    @staticmethod
    def of(truth: np.ndarray, answers: np.ndarray, classes: np.ndarray) -> "Score":
        """The score of the labels `answers` for rows whose labels are `truth`."""
        labels = [as_plain(label) for label in classes.tolist()]
        others: dict[Any, int] = {}

        def numbered(given: np.ndarray) -> np.ndarray:
            if given.dtype == object:  # an outlier's label need not sort with the classes
                given = np.array([str(as_plain(label)) for label in given.tolist()])
            codes = find_classes(given, classes)
            for row in np.flatnonzero(codes == NO_CLASS):
                label = as_plain(given[row].item())
                codes[row] = len(labels) + others.setdefault(str(label), len(others))
            return codes

        codes = numbered(np.asarray(truth)), numbered(np.asarray(answers))
        return Score([*labels, *others], *codes)

    @property
    def rows(self) -> int:
        return len(self.truth)

    @property
    def correct(self) -> int:
        return int(np.count_nonzero(self.truth == self.answers))

    @property
    def accuracy(self) -> float:
        return self.correct / self.rows

    @property
    def support(self) -> np.ndarray:
        """How many rows have each label."""
        return np.bincount(self.truth, minlength=len(self.labels))

    @property
    def majority(self) -> float:
        """The accuracy of always giving the commonest label."""
        return float(self.support.max() / self.rows)

    @property
    def recall(self) -> np.ndarray:
        """The share of each label's rows that were given it; NaN if it has none."""
        right = np.bincount(self.truth, self.truth == self.answers, len(self.labels))
        return right / np.where(self.support, self.support, np.nan)

    def confusion(self) -> np.ndarray:
        """How many rows of each true label (down) were given each label (across)."""
        n = len(self.labels)
        return np.bincount(self.truth * n + self.answers, minlength=n * n).reshape(n, n)

    def as_dict(self) -> dict[str, Any]:
        classes = [
            {"label": label, "rows": int(rows), "recall": float(recall) if rows else None}
            for label, rows, recall in zip(self.labels, self.support, self.recall, strict=True)
        ]
        return {
            "rows": self.rows,
            "correct": self.correct,
            "accuracy": self.accuracy,
            "majority_baseline": self.majority,
            "classes": classes,
            "confusion": self.confusion().tolist() if len(classes) <= _MOST_TABULATED else None,
        }

    def class_lines(self) -> list[str]:
        """Each class's recall and what its rows were taken for; of many classes, the worst."""
        support, recall = self.support, self.recall
        shown = np.flatnonzero(support)
        if len(self.labels) <= _MOST_PRINTED:
            heads = [f"as {printable(label)}" for label in self.labels]
            tails = [[f"{count:,}" for count in row] for row in self.confusion()[shown]]
        else:
            shown = shown[np.argsort(recall[shown], kind="stable")[:_MOST_PRINTED]]
            heads = ["most often taken for"]
            tails = [[self._usual_error(code)] for code in shown.tolist()]
        table = [["class", "rows", "recall", *heads]]
        for code, tail in zip(shown, tails, strict=True):
            label = printable(self.labels[code])
            table.append([label, f"{support[code]:,}", f"{recall[code]:.1%}", *tail])
        rest = np.count_nonzero(support) - len(shown)
        return aligned_lines(table) + ([f"and {rest:,} with no lower recall"] if rest else [])

    def _usual_error(self, code: int) -> str:
        wrong = self.answers[(self.truth == code) & (self.answers != code)]
        return printable(self.labels[np.bincount(wrong).argmax()]) if len(wrong) else "-"

    def __str__(self) -> str:
        counts = f"{self.correct:,} of {self.rows:,} rows; majority class: {self.majority:.2%}"
        return "\n".join([f"{self.accuracy:.2%} ({counts})", *self.class_lines()])


def printable(name: Any) -> str:
    """A user's label or name as one short line that cannot steer a terminal."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
