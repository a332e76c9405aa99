"""Model files in and out."""

import errno
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import voronet
from voronet.io import atomic

Facts = dict[str, Any]


def load_model(path: str) -> Any:
    """A Model, or for an ONNX file the runner that stands in for one."""
    if _suffix(path) == ".onnx":
        from voronet.export.onnx.runner import OnnxModel

        return OnnxModel(path)
    if _suffix(path) == ".h":
        raise ValueError(f"{path}: only verify runs a C header; give the model's .vnet file")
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
class ModelFiles:
    """The model files that a command is to write."""

    paths: Sequence[str]
    form: str | None
    dtype: str | None
    onnx_outputs: Sequence[str]
    opset: int | None
    no_string_labels: bool
    prefix: str | None

    def check(self, *inputs: str | None, network: bool = False) -> None:
        """Refuse what cannot be written, before the work starts; `network` if it will give one."""
        suffixes = set(map(_suffix, self.paths))
        for path in self.paths:
            if _suffix(path) not in _WRITERS:
                raise ValueError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
        for name, users in _APPLY_TO.items():
            if getattr(self, name) not in (None, False, []) and suffixes.isdisjoint(users):
                cure = " or ".join(f"-o NAME{suffix}" for suffix in users)
                option = name.removeprefix("onnx_").replace("_", "-")
                raise ValueError(f"--{option} applies to no output; add {cure}")
        if network and (".cod" in suffixes or self.form in ("scores", "grid")):
            asked = "a .cod file" if ".cod" in suffixes else f"--form {self.form}"
            raise ValueError(f"{asked} needs base points, and a minimised network has none")
        if network and self.onnx_outputs:
            raise ValueError("--outputs needs base points, and a minimised network has none")
        check_targets(self.paths, inputs)

    def write(self, models: Mapping[str, "voronet.Model"]) -> list[Facts]:
        """Write all the files or none, each model with its key at the end of the name's stem."""
        files = []
        with ExitStack() as replacements:
            for (tag, model), name in product(models.items(), dict.fromkeys(self.paths)):
                stem, suffix = os.path.splitext(name)  # noqa: PTH122 (keeps the name as typed)
                path = stem + tag + suffix
                temporary = replacements.enter_context(atomic.writing(path))
                try:
                    more = _WRITERS[_suffix(path)](model, temporary, self)
                except ValueError as error:
                    raise ValueError(f"{path}: {error}") from error
                files.append({"path": path, "bytes": temporary.stat().st_size, **(more or {})})
        return files


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()


def _write_onnx(model: "voronet.Model", path: Path, outputs: ModelFiles) -> None:
    model.to_onnx(
        path,
        outputs.form or "auto",
        outputs.dtype,
        outputs=outputs.onnx_outputs,
        opset=outputs.opset,
        string_labels=not outputs.no_string_labels,
    )


def _write_vnet(model: "voronet.Model", path: Path, outputs: ModelFiles) -> None:
    model.save(path)


def _write_c(model: "voronet.Model", path: Path, outputs: ModelFiles) -> Facts:
    prefix = "model" if outputs.prefix is None else outputs.prefix
    header = model.to_c(path, prefix=prefix, dtype=outputs.dtype)
    return {"flash_bytes": header.flash_bytes, "ram_bytes": header.ram_bytes}


def _write_cod(model: "voronet.Model", path: Path, outputs: ModelFiles) -> None:
    from voronet.io.lvq_pak import write_codebook

    if model.inputs is not None:
        raise ValueError("an LVQ_PAK codebook cannot impute or encode; save the model as .vnet")
    if model.codebook is None:
        raise ValueError("an LVQ_PAK file holds base points in floats only; save this as .vnet")
    write_codebook(path, model.codebook)


_WRITERS: dict[str, Callable[["voronet.Model", Path, ModelFiles], Facts | None]] = {
    ".onnx": _write_onnx,
    ".vnet": _write_vnet,
    ".h": _write_c,
    ".cod": _write_cod,
}

_APPLY_TO = {
    "form": [".onnx"],
    "dtype": [".onnx", ".h"],
    "onnx_outputs": [".onnx"],
    "opset": [".onnx"],
    "no_string_labels": [".onnx"],
    "prefix": [".h"],
}
