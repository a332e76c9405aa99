"""Loads damaged copies of a file under a 2 GB memory cap, in a process of its own.

`python -m tests.io.fuzzing FILE ROUNDS [SEED]` prints how many copies were read and how many
refused. It fails on any outcome but a result or a `ValueError` that names the file.
"""

import io
import json
import random
import resource
import sys
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from voronet.cli.files import load_model
from voronet.io.tables import columns, open_table
from voronet.io.tables.dataset import read_dataset

WORDS = [b"\0", b"\xff" * 4, b"9" * 12, b"-1", b"1e999", b"nan", b'"', b"\n", b"\r", b",", b" "]
VALUES = [None, True, -1, 0, 2**31, 10**30, 0.5, float("nan"), "", "x", [], [[]], [0], ["a"], {}]


def spoil_bytes(content, rng):
    at = rng.randrange(len(content) or 1)
    before, word, after = content[:at], rng.choice(WORDS), content[at:]
    flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in after[:1])
    choices = [b"", flipped + after[1:], word + after[len(word) :], word + after, after[3:]]
    return before + rng.choices(choices, [1, 4, 4, 2, 1])[0]


def spoil_json(value, rng):
    if isinstance(value, dict) and value:
        key = rng.choice(list(value))
        return value | {key: spoil_json(value[key], rng)}
    return rng.choice(VALUES)


def spoil_array(content, rng):
    array, file = np.load(io.BytesIO(content)), io.BytesIO()
    if rng.random() < 0.3:
        shape = rng.choice([(10**12,), (10**12, 0), (10**5, 10**5), (-1,), (0,), ()])
        kind = rng.choice(["<f8", "|u1", "<U0", "<U99999999", "|V0", "|O"])
        header = {"descr": kind, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        return file.getvalue() + array.tobytes() * rng.randrange(2)
    altered = array.astype(rng.choice(["f8", "i8"])) if array.dtype.kind != "U" else array.copy()
    altered.flat[rng.randrange(array.size or 1)] = rng.choice([-1, 0, 99, 2**31 - 1, 2**62])
    others = [array[1:], array[:0], array.T, array[None], array[::-1], array.astype(str)]
    np.save(file, rng.choice([altered] * 4 + others + [np.zeros_like(array), np.float64(1)]))
    return file.getvalue()


def spoil_entry(content, rng):
    """Change one entry of an archive, and keep the checksums right."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        names = old.namelist()
        victim = rng.choice(names + [name for name in names if name.endswith(".json")] * 3)
        for name in names:
            entry = old.read(name)
            if name == victim and name.endswith(".json"):
                entry = json.dumps(spoil_json(json.loads(entry), rng))
            elif name == victim and name.endswith(".npy") and rng.random() < 0.7:
                entry = spoil_array(entry, rng)
            elif name == victim:
                entry = spoil_bytes(entry, rng)
            new.writestr(name, entry)
    return file.getvalue()


def use(path):
    """Do with a file what the command line does."""
    if Path(path).suffix not in (".vnet", ".onnx", ".cod"):
        with open_table(path) as table:
            data = read_dataset(table, *columns.for_training(table, None, ()))
        assert np.isfinite(data.values).all() and len(data.labels) == len(data.values)
        return
    model = load_model(path)
    str(model.summary())
    assert set(model.predict(np.ones((3, model.n_features)))) <= set(model.classes)


def fuzz(path, rounds, seed=0):
    whole, outcomes = Path(path).read_bytes(), Counter(read=0, refused=0)
    for number in range(rounds + 1):  # the first copy is the file as it came
        rng = random.Random(f"{seed} {number}")
        if number:
            in_entry = whole.startswith(b"PK") and number % 3
            Path(path).write_bytes((spoil_entry if in_entry else spoil_bytes)(whole, rng))
        try:
            use(path)
            outcomes["read"] += 1
        except ValueError as error:
            if path not in str(error):
                raise
            outcomes["refused"] += 1
    return outcomes


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    print(json.dumps(fuzz(sys.argv[1], *map(int, sys.argv[2:]))))
