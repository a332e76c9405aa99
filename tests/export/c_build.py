"""Builds headers with gcc, under the sanitizers, and runs rows through them."""

import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

WARNINGS = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
C99 = ["gcc", "-std=c99", *WARNINGS, "-Wdouble-promotion"]
SANITIZED = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:3000]
    return done.stdout


def _run(folder, cases, flags, statements):
    """What `statements` print for each pair of a model and rows, with a line for each row.

    All the headers go into one program, which takes less time than one each.
    """
    includes, loops = ["#include <stdio.h>"], []
    for i, (model, Q) in enumerate(cases):
        model.to_c(folder / f"m{i}.h", prefix=f"m{i}", dtype=Q.dtype)
        includes.append(f'#include "m{i}.h"')
        loops.append(
            f"for (int row = 0; row < {len(Q)}; row++) {{ static m{i}_input x[m{i}_FEATURES];"
            "if (!fread(x, sizeof x, 1, stdin)) return 1;"
            f'{statements.replace("@", f"m{i}")} puts(""); }}'
        )
    (folder / "main.c").write_text("\n".join([*includes, "int main(void) {", *loops, "}\n"]))
    call(*C99, *flags, "main.c", "-o", "main", cwd=folder)
    lines = iter(call(folder / "main", input=b"".join(Q.tobytes() for _, Q in cases)).splitlines())
    return [np.array([next(lines).split() for _ in Q], float) for _, Q in cases]


def answers(folder, cases, flags=SANITIZED):
    """The class indices for each pair of a model and rows, whose type is the header's input."""
    printed = _run(folder, cases, flags, 'printf("%d", @_predict(x));')
    return [table[:, 0].astype(int) for table in printed]


class Outputs(NamedTuple):
    codes: np.ndarray
    returned: np.ndarray  # by predict_proba, class_distances and kneighbors
    probabilities: np.ndarray
    class_distances: np.ndarray
    distances: np.ndarray
    rows: np.ndarray


def outputs(folder, cases, flags=SANITIZED):
    """Like `answers`, for all of a header's functions."""
    results = []
    for (model, _), table in zip(cases, _run(folder, cases, flags, _EVERY_FUNCTION), strict=True):
        n = len(model.classes)
        by_class = table[:, 4 : 4 + 2 * n]
        near = table[:, 4 + 2 * n :]
        parts = by_class[:, ::2], by_class[:, 1::2], near[:, ::2], near[:, 1::2].astype(int)
        results.append(Outputs(table[:, 0].astype(int), table[:, 1:4].astype(int), *parts))
    return results


_EVERY_FUNCTION = """
@_probability shares[@_CLASSES];
@_distance least[@_CLASSES] = {0}, distances[@_NEIGHBORS] = {0};
int32_t rows[@_NEIGHBORS] = {0};
printf("%d %d ", @_predict(x), @_predict_proba(x, shares));
printf("%d %d ", @_class_distances(x, least), @_kneighbors(x, @_NEIGHBORS, distances, rows));
for (int c = 0; c < @_CLASSES; c++) printf("%.17g %.17g ", (double)shares[c], (double)least[c]);
for (int i = 0; i < @_NEIGHBORS; i++) printf("%.17g %d ", (double)distances[i], rows[i]);
"""
