"""voronet's C header beside emlearn's kNN at equal accuracy, both built by gcc.

Each model meets the fewest training rows with which 1-NN is as accurate, or all of them if it
never is. Those rows are chosen on the test rows, which favours emlearn.
"""

import ctypes
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import voronet
from benchmarks.data import Data
from benchmarks.race import OURS, Contender, Predict, race
from benchmarks.report import Report, figure
from benchmarks.suites.prototypes import MOST_PROTOTYPES, ROWS_A_PROTOTYPE, Points, condense
from benchmarks.truth import Truth
from voronet.core.precision import power_of_two

DATA_SETS = ("pendigits", "letter")
GCC = ("gcc", "-O2", "-fPIC", "-ffunction-sections", "-fdata-sections")
GCC += ("-fno-asynchronous-unwind-tables",)
PEER, MOST_PEER_ROWS = "emlearn", 2**15 - 1


class Built(NamedTuple):
    predict: Predict
    flash: int  # bytes of the code and tables that one row needs


class SameAs(NamedTuple):
    """A `Truth` for a network, whose right answers are those of `predict`."""

    answers: np.ndarray

    def wrong(self, answers: np.ndarray) -> int:
        return int(np.sum(answers != self.answers[: len(answers)]))


def run(data: Data, report: Report, effort: float) -> None:
    if not find_spec(PEER):
        raise ValueError("this suite needs emlearn, from the bench extra")
    if len(data.X) > MOST_PEER_ROWS:
        raise ValueError(f"emlearn's kNN holds up to {MOST_PEER_ROWS:,} rows")
    Q, ladder = data.queries(), _subsets(data)
    with TemporaryDirectory() as folder:
        for name, model, points in _models(data):
            ours = _build_ours(model, folder)
            accuracy = _accuracy(ours, data)
            points = points or next(
                (s for reached, s in ladder if reached >= accuracy), (data.X, data.y)
            )
            peer = _build_peer(*points, data, folder)
            book = model.codebook
            truth = Truth(book.points, book.labels, Q) if book else SameAs(model.predict(Q))
            field = [Contender(OURS, ours.predict), Contender(PEER, peer.predict)]
            results = race(field, Q, truth, effort)
            if results[OURS].wrong:
                report.fail(f"{data.name}, {name}: voronet got {results[OURS].wrong} rows wrong")
            ns, peer_ns = results[OURS].nanoseconds, results[PEER].nanoseconds
            row = {
                "Set": data.name,
                "Model": name,
                "emlearn's points": f"{len(points[0]):,}",
                "Accuracy": f"{accuracy:.4f} / {_accuracy(peer, data):.4f}",
                "Flash bytes": f"{ours.flash:,} / {peer.flash:,}",
                "Smaller": f"{figure(peer.flash / ours.flash)}x",
                "ns a row": f"{figure(ns)} / {figure(peer_ns)}",
                "Faster": f"{figure(peer_ns / ns)}x",
            }
            report.add("The C header / emlearn's kNN, gcc -O2", row)


def _models(data: Data) -> Iterator[tuple[str, "voronet.Model", Points | None]]:
    """Each model, and the points to give emlearn if they are not to be found by accuracy."""
    exact = voronet.compile(data.X, data.y, prepare=False)
    yield "every row", exact, (data.X, data.y)
    n = max(len(exact.classes), min(len(data.X) // ROWS_A_PROTOTYPE, MOST_PROTOTYPES))
    lvq = voronet.LVQ(n, random_state=0).fit(data.X, data.y)
    points, labels = lvq.prototypes_.astype(np.float32), lvq.prototype_labels_
    yield f"{len(points)} prototypes", voronet.compile(points, labels), None
    step = power_of_two(np.ptp(points, axis=0).max() / 254)
    points = np.round(points / step) * step
    rounded = voronet.compile(points, labels)
    yield "the same, rounded to a byte", rounded, None
    yield "the same, given to emlearn too", rounded, (points, labels)
    small = exact.minimize(data.X, data.y, keep="accuracy", random_state=0)
    yield f"a network of {small.network.n_units} units", small, None


def _subsets(data: Data) -> list[tuple[float, Points]]:
    """Random and condensed parts of the training rows with their accuracies, smallest first."""
    order = np.random.default_rng(0).permutation(len(data.X))
    sizes = np.geomspace(len(order) / 64, len(order), 13).round().astype(int).clip(min=1)
    parts = [(data.X[order[:n]], data.y[order[:n]]) for n in sizes]
    parts += [condense(*part) for part in parts]
    parts.sort(key=lambda part: len(part[0]))
    return [(_nearest(*part).score(data.X_test, data.y_test), part) for part in parts]


def _nearest(X: np.ndarray, y: np.ndarray) -> KNeighborsClassifier:
    return KNeighborsClassifier(1, algorithm="brute").fit(X, y)


def _accuracy(built: Built, data: Data) -> float:
    return float(np.mean(built.predict(data.X_test, 1) == data.y_test))


def _build_ours(model: "voronet.Model", folder: str) -> Built:
    source = model.to_c(dtype="float32").text + _OURS
    built = _build(source, folder)
    return built._replace(predict=lambda Q, threads: model.classes[built.predict(Q, threads)])


def _build_peer(X: np.ndarray, y: np.ndarray, data: Data, folder: str) -> Built:
    """emlearn takes int16 and truncates distances, so features are scaled to fill its range."""
    with np.errstate():  # importing emlearn turns every NumPy warning into an error
        import emlearn
    from emlearn.neighbors import c_generate_neighbors

    low = data.X.min(axis=0)
    scale = 2**14 / power_of_two(np.linalg.norm(np.ptp(data.X, axis=0)))

    # NumPy converts the rows, which adds nothing to emlearn's flash and little to its time.
    def whole(rows: np.ndarray) -> np.ndarray:
        return np.round((rows - low) * scale).astype(np.int16)

    source = f"#define EML_NEIGHBORS_MAX_CLASSES {y.max() + 1}\n"
    source += c_generate_neighbors(whole(X), y, 1, "model") + _PEER % (len(X), X.shape[1])
    built = _build(source, folder, "-I", emlearn.includedir)
    return built._replace(predict=lambda Q, threads: built.predict(whole(Q), threads))


def _build(source: str, parent: str, *flags: str) -> Built:
    """Build C that defines `classify`, dropping all that this does not use."""
    folder = Path(mkdtemp(dir=parent))
    (folder / "model.c").write_text(source + _MANY)
    for options in (
        "-r -Wl,--gc-sections,-u,classify -o one.o",
        "-shared -Wl,-Bsymbolic -o all.so",
    ):
        subprocess.run([*GCC, *flags, "model.c", *options.split()], cwd=folder, check=True)
    text, data = subprocess.check_output(["size", folder / "one.o"]).splitlines()[1].split()[:2]
    many = ctypes.CDLL(str(folder / "all.so")).classify_many

    def predict(Q: np.ndarray, threads: int) -> np.ndarray:
        answers = np.empty(len(Q), np.int32)
        many(Q.ctypes, len(Q), Q.shape[1], answers.ctypes)
        return answers

    return Built(predict, int(text) + int(data))


_OURS = """
typedef model_input input;
int32_t classify(const input *x) { return model_predict(x); }
"""

_PEER = """
typedef int16_t input;
int32_t classify(const input *x)
{
    enum { POINTS = %d, FEATURES = %d };
    static EmlNeighborsDistanceItem distances[POINTS];
    int16_t label = -1;
    eml_neighbors_predict(&model, x, FEATURES, distances, POINTS, &label);
    return label;
}
"""

_MANY = """
void classify_many(const input *x, int rows, int features, int32_t *answers)
{
    for (int i = 0; i < rows; i++, x += features) answers[i] = classify(x);
}
"""
