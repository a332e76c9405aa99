import os
import subprocess
import sys

import numba
import pytest

from voronet.support import kernel_cache
from voronet.support.jit import kernel


def fresh_kernel():
    def halve(x):
        return x // 2

    return kernel(halve)


def swap(files):
    texts = [file.read_bytes() for file in files]
    for file, text in zip(files, texts[::-1], strict=True):
        file.write_bytes(text)


def blank_the_middle(file):
    text = file.read_bytes()
    file.write_bytes(text[:200] + bytes(len(text[200:2000])) + text[2000:])


DAMAGE = {
    "emptied": lambda files: [file.write_bytes(b"") for file in files],
    "truncated": lambda files: [file.write_bytes(file.read_bytes()[:-40]) for file in files],
    "blanked": lambda files: [blank_the_middle(file) for file in files],
    "unwritable": lambda files: [(file.unlink(), file.mkdir()) for file in files],
    "swapped": swap,
}


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [("nbc", name) for name in DAMAGE] + [("nbi", name) for name in DAMAGE if name != "swapped"],
)
def test_a_bad_cache_file_costs_one_recompile(tmp_path, monkeypatch, suffix, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def count_compiles():
        halve = fresh_kernel()
        assert (repr(halve(7)), repr(halve(9.0))) == ("3", "4.0")
        return sum(halve.stats.cache_misses.values())

    assert (count_compiles(), count_compiles()) == (2, 0)
    DAMAGE[damage](list(tmp_path.rglob(f"*.{suffix}")))
    assert count_compiles() == 2
    assert count_compiles() == (2 if damage == "unwritable" else 0)


def test_the_fingerprint_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    sources = {
        "a/kernels": "from voronet.b import (\n    one,  # (why)\n    two as other,\n)\n",
        "b/__init__": "import voronet.unrelated\n",
        "b/one": "from voronet.c import LIMIT\n",
        "b/two": "from ..three import f\nimport voronet.four\n",
        "c/__init__": "LIMIT = 1\n",
        "three": "def f():\n    import voronet.unrelated\n",
        "four": "from voronet.b import two\n",
        "unrelated": "",
    }
    files = {name: tmp_path / "voronet" / f"{name}.py" for name in sources}
    for name, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(sources[name])
    monkeypatch.setattr(kernel_cache, "_ROOT", tmp_path)

    def fingerprint():
        kernel_cache._read.cache_clear()
        kernel_cache.fingerprint.cache_clear()
        return kernel_cache.fingerprint(files["a/kernels"])

    for name, file in files.items():
        before = fingerprint()
        file.write_text(sources[name] + "x = 1\n")
        assert (fingerprint() == before) == (name in ("unrelated", "b/__init__")), name


def test_a_disabled_compiler_is_named():
    job = "import voronet; voronet.compile([[0], [1]], [0, 1]).prepare()"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", job], env=env, capture_output=True, text=True)
    assert "ValueError: NUMBA_DISABLE_JIT is set" in done.stderr
