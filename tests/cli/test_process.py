"""What only a whole process shows: its imports, its signals and its locale."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

VORONET = [sys.executable, "-m", "voronet"]
LIST_MODULES = """
import sys
from voronet.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
HEAVY = {"matplotlib", "networkx", "numba", "onnx", "onnxruntime", "pandas", "pyarrow", "sklearn"}
HEAVY |= {"dask", "joblib", "scipy", "tqdm"}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", HEAVY | {"numpy"}),
        ("fit --help", HEAVY | {"numpy"}),
        ("compile iris.csv -o new.onnx", HEAVY - {"onnx", "pyarrow"}),
        ("predict m.vnet iris.csv", HEAVY - {"pyarrow"}),
        ("compile digits-train.csv -o new.onnx", HEAVY - {"onnx", "pyarrow"}),
        ("predict m.onnx iris.csv", HEAVY - {"onnxruntime", "pyarrow"}),
    ],
)
def test_a_small_job_loads_only_what_it_needs(cli, line, unwanted):
    cli.ok("compile iris.csv -o m.vnet -o m.onnx")
    command = [sys.executable, "-c", LIST_MODULES, *line.split()]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in loaded
    assert not unwanted.intersection(loaded)


def test_a_closed_pipe_is_quiet(cli):
    cli.ok("compile iris.csv -o m.vnet")
    with subprocess.Popen([*VORONET, "predict", "m.vnet", "-"], **PIPES) as process:
        process.stdout.close()
        process.stdin.write(Path("iris.csv").read_bytes())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_an_interrupt_is_quiet(cli):
    def heed_interrupts():  # a test run in the background would pass on that it ignores them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [*VORONET, "compile", "-", "-o", "m.vnet"]
    with subprocess.Popen(command, preexec_fn=heed_interrupts, **PIPES) as process:
        process.stdin.write(b"1,2,a\n" * 100_000)  # more than a pipe holds, so it is being read
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == ((b"", b""), 130)
    assert not Path("m.vnet").exists()


def test_an_ascii_locale(cli):
    Path("a.csv").write_text("é,k\n0,猫\n1,犬\n", encoding="utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for line in ("compile a.csv -o m.vnet", "predict m.vnet a.csv"):
        done = subprocess.run([*VORONET, *line.split()], env=env, capture_output=True, check=True)
    assert done.stdout.decode() == "label\n猫\n犬\n"


CRAMPED = """
import resource, signal, sys
from voronet.cli import main
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))
main(sys.argv[2:])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
@pytest.mark.parametrize(
    ("line", "killed"),
    [
        ("export m.vnet -o old.h", True),
        ("export m.vnet -o old.cod", False),
        ("predict m.vnet iris.csv -o old.csv", True),
        ("predict m.vnet iris.csv -o old.csv", False),
        ("compile two.csv -o old.cod -o old.h", True),  # the first fits
        ("compile two.csv -o old.cod -o old.h", False),
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_old_files_whole(cli, line, killed):
    cli.ok("compile iris.csv -o m.vnet")
    Path("two.csv").write_text("x,k\n0,a\n1,b\n")
    for name in ("old.h", "old.cod", "old.csv"):
        Path(name).write_text("precious")
    before = set(Path().iterdir())
    command = [sys.executable, "-B", "-c", CRAMPED, "SIG_DFL" if killed else "SIG_IGN"]
    done = subprocess.run([*command, *line.split()], capture_output=True, text=True)
    assert {path.read_text() for path in Path().glob("old.*")} == {"precious"}
    if killed:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert (done.returncode, done.stderr) == (1, f"Error: {line.split()[-1]}: File too large\n")
        assert set(Path().iterdir()) == before
