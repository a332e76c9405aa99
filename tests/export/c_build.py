"""Builds headers with gcc, under the sanitizers, and runs rows through them."""

import shutil
import subprocess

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


def answers(folder, cases, flags=SANITIZED):
    """The class indices for each pair of a model and rows, whose type is the header's input.

    All the headers go into one program, which takes less time than one each.
    """
    includes, loops = ["#include <stdio.h>"], []
    for i, (model, Q) in enumerate(cases):
        model.to_c(folder / f"m{i}.h", prefix=f"m{i}", dtype=Q.dtype)
        includes.append(f'#include "m{i}.h"')
        loops.append(
            f"for (int row = 0; row < {len(Q)}; row++) {{ static m{i}_input x[m{i}_FEATURES];"
            f'if (!fread(x, sizeof x, 1, stdin)) return 1; printf("%d ", m{i}_predict(x)); }}'
        )
    (folder / "main.c").write_text("\n".join([*includes, "int main(void) {", *loops, "}\n"]))
    call(*C99, *flags, "main.c", "-o", "main", cwd=folder)
    printed = call(folder / "main", input=b"".join(Q.tobytes() for _, Q in cases))
    return np.split(np.array(printed.split(), int), np.cumsum([len(Q) for _, Q in cases])[:-1])
