"""Opens a header that voronet wrote, and builds it with the host's C compiler to run rows.

Opening reads only a comment. `run` and `labels` run whatever code the file holds.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import weakref
from functools import cached_property
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

import numpy as np

from voronet.core import validation
from voronet.core.labels import with_label
from voronet.core.summary import Summary
from voronet.export.c.header import DESCRIPTION, require_prefix
from voronet.io.atomic import FilePath
from voronet.io.vnet.inputs import decode_stage
from voronet.support.parameters import require_choice

_INPUT_TYPES = ("float32", "float64", "int16", "uint8")
_MOST_MESSAGE = 2000  # characters of what a compiler says


class HeaderFile:
    """The text of a header, and the model that it says it holds. `name` is for messages."""

    def __init__(self, content: bytes, name: FilePath) -> None:
        self._content = content
        self._name = name
        lines = re.findall(re.escape(DESCRIPTION.encode()) + rb"(.*) \*/", content)
        if not lines:
            raise ValueError(f"{name}: not a header as this voronet writes it; export it again")
        try:
            self._read(json.loads(lines[-1]))  # any before it is that of an inner model
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            raise ValueError(
                f"{name}: the model's description is damaged; export it again"
            ) from error

    def _read(self, stated: dict) -> None:
        self._prefix = stated["prefix"]
        require_prefix(self._prefix)
        require_choice("input", stated["input"], _INPUT_TYPES)
        self.dtype = np.dtype(stated["input"])
        summary = self._summary = Summary.from_dict(stated["summary"])
        self.n_features = summary.features
        self.feature_names = validation.as_names(stated["feature_names"], self.n_features)
        self.inputs = stated["inputs"] and decode_stage(stated["inputs"])
        classes = stated["classes"]
        self.classes = (
            np.arange(summary.classes) if classes is None else validation.as_labels(classes)
        )
        self.answers = self.classes
        if summary.max_distance is not None:
            self.answers = with_label(self.classes, summary.outlier_label)

    def summary(self) -> Summary:
        return self._summary

    def run(self, rows: np.ndarray) -> np.ndarray:
        """What `predict` returns for each of `rows` (n, features), which are of `dtype`.

        With `inputs`, they are a raw table.
        """
        if self.inputs is not None:
            with np.errstate(over="ignore"):
                rows = self.inputs.cells(rows).astype(self.dtype)
        if rows.dtype != self.dtype or rows.shape[1:] != (self.n_features,):
            raise ValueError(
                f"{self._name} takes rows of {self.n_features} {self.dtype} values, not an array "
                f"of {rows.dtype} with shape {rows.shape}"
            )
        codes = np.frombuffer(self._execute("rows", rows.tobytes()), np.int32)
        if len(codes) != len(rows):
            raise ValueError(f"{self._name}: its rows are not of the width and type that it states")
        return codes.astype(np.int64)

    def labels(self) -> list[str]:
        """What `label` returns for each of `answers`, as text."""
        printed = self._execute("labels", b"")
        return printed.decode(errors="backslashreplace").split("\0")[: len(self.answers)]

    def _execute(self, job: str, given: bytes) -> bytes:
        folder = self._folder
        (folder / "in").write_bytes(given)
        self._call([str(folder / "main"), job], folder, "run")
        return (folder / "out").read_bytes()

    @cached_property
    def _folder(self) -> Path:
        """Where the program is built, once. It is removed with this object."""
        gives_text = f"const char *{self._prefix}_label(".encode() in self._content
        form, kind = ("%s", "const char *") if gives_text else ("%lld", "long long")
        source = Template(_PROGRAM).substitute(p=self._prefix, form=form, kind=kind)
        compiler = shlex.split(os.environ.get("CC") or "cc")
        if not compiler or not shutil.which(compiler[0]):
            raise ValueError(
                f"running {self._name} needs a C compiler, and there is no {' '.join(compiler)!r}; "
                "install gcc or clang, or name one in the environment variable CC"
            )
        temporary = TemporaryDirectory()
        weakref.finalize(self, temporary.cleanup)
        folder = Path(temporary.name)
        (folder / "model.h").write_bytes(self._content)
        (folder / "main.c").write_text(source, encoding="ascii")
        self._call([*compiler, "-std=c99", "-O2", "main.c", "-o", "main"], folder, "build")
        return folder

    def _call(self, command: list[str], folder: Path, verb: str) -> None:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            said = done.stderr.decode(errors="replace")[:_MOST_MESSAGE].strip()
            raise ValueError(f"{self._name} does not {verb}: {said or f'status {done.returncode}'}")


_PROGRAM = """\
#include <stdio.h>
#include "model.h"

int main(int count, char **arguments)
{
    static ${p}_input x[${p}_FEATURES];
    FILE *in = fopen("in", "rb"), *out = fopen("out", "wb");
    if (count != 2 || !in || !out) return 1;
    while (fread(x, sizeof x, 1, in)) {
        const int32_t code = ${p}_predict(x);
        fwrite(&code, sizeof code, 1, out);
    }
    for (int32_t i = 0; *arguments[1] == 'l' && i <= ${p}_CLASSES; i++)
        fprintf(out, "$form%c", ($kind)${p}_label(i < ${p}_CLASSES ? i : -2), 0);
    return ferror(out) || fclose(out);
}
"""
