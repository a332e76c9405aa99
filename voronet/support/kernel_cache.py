"""numba's cache of compiled kernels, made safe: a bad or outdated file costs only a recompile."""

import hashlib
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from numba.core.caching import FunctionCache, IndexDataCacheFile

_ROOT = Path(__file__).parents[2]
# Only unindented imports count: numba compiles no function that holds one.
_IMPORT = re.compile(r"^(?:from (voronet[\w.]*|\.[\w.]*) )?import (\([^)]*\)|.*)", re.MULTILINE)


def _source(module: Path) -> Path | None:
    files = module.with_name(module.name + ".py"), module / "__init__.py"
    return next((file for file in files if file.is_file()), None)


def _imported(file: Path, text: str) -> Iterator[Path | None]:
    for module, names in _IMPORT.findall(re.sub("#.*", "", text)):
        dots = len(module) - len(module.lstrip("."))
        parent = (file.parents[dots - 1] if dots else _ROOT).joinpath(*module.split("."))
        for name in re.findall(r"([\w.]+)(?: as \w+)?", names):
            if module:
                submodule = _source(parent / name) if parent.is_dir() else None
                yield submodule or _source(parent)
            elif name.startswith("voronet"):
                yield _source(_ROOT.joinpath(*name.split(".")))


@cache
def _read(file: Path) -> tuple[bytes, frozenset[Path]]:
    """A digest of a source file, and the files of this package that it imports."""
    source = file.read_bytes()
    imported = frozenset(filter(None, _imported(file, source.decode())))
    return hashlib.sha256(source).digest(), imported


@cache
def fingerprint(*files: Path) -> str:
    """A digest of these source files, and of all in this package that their imports lead to."""
    reached: set[Path] = set()
    pending = set(files)
    while pending:
        reached |= pending
        pending = {imported for file in pending for imported in _read(file)[1]} - reached
    digests = sorted(_read(file)[0] for file in reached)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:12]


class _CheckedFiles(IndexDataCacheFile):
    """Keeps a checksum and the key with the machine code, since running the wrong code crashes."""

    def _load_index(self) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            return super()._load_index()
        return {}

    def save(self, key: Any, data: Any) -> None:
        payload = self._dump((key, data))
        super().save(key, (crc32(payload), payload))

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            checksum, payload = super().load(key)
            if crc32(payload) == checksum:
                saved_key, data = pickle.loads(payload)
                return data if saved_key == key else None
        return None


class TolerantCache(FunctionCache):
    """A function's cache, in which whatever cannot be read or written is a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)
