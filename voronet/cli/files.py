"""Model files in and out."""

import errno
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import voronet
from voronet.io import atomic


def load_model(path: str) -> Any:
    """A Model, or for an ONNX file the runner that stands in for one."""
    if _suffix(path) == ".onnx":
        from voronet.export.runner import OnnxModel

        return OnnxModel(path)
    return voronet.load(path)


def check_targets(targets: Iterable[str], inputs: Iterable[str | None]) -> None:
    """Refuse, before the work starts, outputs that would fail or destroy an input."""
    sources = [path for path in inputs if path and Path(path).is_file()]
    for target in map(Path, targets):
        if target.is_file() and any(map(target.samefile, sources)):
            raise ValueError(f"{target} is an input too; choose another name for the output")
        if target.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
        if not target.parent.is_dir():
            raise ValueError(f"{target}: the folder {target.parent} does not exist")


@dataclass(frozen=True)
class Outputs:
    """The model files that a command is to write."""

    paths: Sequence[str]
    form: str | None
    dtype: str | None

    def check(self, *inputs: str | None) -> None:
        """Refuse what cannot be written, before the work starts."""
        for path in self.paths:
            if _suffix(path) not in _WRITERS:
                raise ValueError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
        if (self.form or self.dtype) and ".onnx" not in map(_suffix, self.paths):
            raise ValueError("--form and --dtype apply to ONNX files; add -o NAME.onnx")
        check_targets(self.paths, inputs)

    def write(self, model: "voronet.Model") -> dict[str, int]:
        """Write all the files or none, and return their sizes."""
        sizes = {}
        with ExitStack() as replacements:
            for path in dict.fromkeys(self.paths):
                temporary = replacements.enter_context(atomic.writing(path))
                try:
                    _WRITERS[_suffix(path)](model, temporary, self)
                except ValueError as error:
                    raise ValueError(f"{path}: {error}") from error
                sizes[path] = temporary.stat().st_size
        return sizes


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()


def _write_onnx(model: "voronet.Model", path: Path, outputs: Outputs) -> None:
    model.to_onnx(path, form=outputs.form or "auto", dtype=outputs.dtype)


def _write_vnet(model: "voronet.Model", path: Path, outputs: Outputs) -> None:
    model.save(path)


def _write_cod(model: "voronet.Model", path: Path, outputs: Outputs) -> None:
    from voronet.io.lvq_pak import write_codebook

    if model.codebook is None:
        raise ValueError("this model is a network without base points; save it as .vnet")
    write_codebook(path, model.codebook)


_WRITERS: dict[str, Callable[["voronet.Model", Path, Outputs], None]] = {
    ".onnx": _write_onnx,
    ".vnet": _write_vnet,
    ".cod": _write_cod,
}
