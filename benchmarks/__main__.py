"""The command line: choose a suite, run it on each set, print its tables."""

import subprocess
from importlib import import_module
from pathlib import Path

import click

from benchmarks import data
from benchmarks.report import Report, machine

SUITES = ("predict", "votes", "onnx", "memory", "noise", "growth", "prototypes", "lvq", "startup")
SUITES += ("build", "minimize", "c", "fit", "budget", "features")


@click.command()
@click.argument("suite", type=click.Choice(SUITES), metavar="SUITE")
@click.argument("sets", nargs=-1)
@click.option(
    "--data",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of NAME.npz files, each with X_train, y_train, X_test and y_test. "
    "Without SETS, all of them are used.",
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 1000, min_open=True),
    default=1.0,
    show_default=True,
    help="Multiplies the time spent on each measurement, or its limit.",
)
def main(suite: str, sets: tuple[str, ...], folder: Path | None, effort: float) -> None:
    """Run a suite and print Markdown tables. It exits with 1 if voronet gives a wrong answer.

    \b
    predict     Model.predict beside other libraries: batch sizes, cores, far rows, break-even
    votes       five neighbours: labels, probabilities, neighbours, ONNX; memory (Linux)
    onnx        the ONNX file beside other exports: time, size, memory (Linux)
    memory      a million rows through each ONNX form (Linux)
    noise       uniform noise; SETS are sizes such as 20000x8
    growth      larger and larger tables; SETS are sizes (Linux)
    prototypes  LVQ beside 1-NN, Hart's condensing and k-means
    lvq         an LVQ1 step beside a scalar loop; SETS are prototypes x features
    startup     whole processes on iris
    build       the explicit network: time, size, memory; SETS are sizes (Linux)
    minimize    minimised networks beside CART, and an MLP and LVQ of equal accuracy
    c           the C header beside emlearn's kNN (gcc)
    fit         fit on raw tables beside a vote, a forest, an SVM and logistic regression;
                SETS are tables of KEEL's collection
    budget      fit(max_bytes=) beside MLPs, a forest and LightGBM: bytes, accuracy, cycles
                (gcc, arm-none-eabi-gcc, avr-gcc, simavr)
    features    time and memory of every feature and command; SETS are features, such as
                lvq or cli-predict, and shapes: small, usual, tenfold, classes, wide (Linux)

    Public sets are downloaded once, into the user's cache folder.
    """
    module = import_module(f"benchmarks.suites.{suite}")
    if folder and not hasattr(module, "DATA_SETS"):
        raise click.UsageError(f"The {suite} suite makes its own data; leave out --data.")
    if folder and not sets and not (sets := tuple(sorted(f.stem for f in folder.glob("*.npz")))):
        raise click.UsageError(f"{folder} holds no .npz file.")
    if hasattr(module, "TOGETHER"):
        sets = (" ".join(sets),)
    report = Report()
    try:
        for name in sets or getattr(module, "DATA_SETS", None) or module.CASES:
            try:
                case = data.load(name, folder) if hasattr(module, "DATA_SETS") else name
                module.run(case, report, effort)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                report.fail(f"{name}: {error}")
        if hasattr(module, "finish"):
            module.finish(report)
    finally:
        click.echo(f"{report}\n{machine()}")
    raise SystemExit(1 if report.failures else 0)


if __name__ == "__main__":
    main()
