"""A compiled classifier."""

from typing import TYPE_CHECKING, Any

import numpy as np

from voronet import validation
from voronet.codebook import Codebook
from voronet.io import atomic
from voronet.io.atomic import FilePath
from voronet.network import Network
from voronet.precision import narrowed
from voronet.search import Engine, Searcher
from voronet.search.batches import answer_rows
from voronet.search.circuit import NetworkRunner
from voronet.search.indexes import Plan
from voronet.summary import Summary

if TYPE_CHECKING:
    import onnx

    from voronet.explanation import Explanation
    from voronet.export.c import Header


class Model:
    """A compiled classifier, as `compile`, `convert` and `load` return it.

    Attributes
    ----------
    classes : array
        The labels, sorted.
    feature_names : tuple of str, or None
    n_features : int
    dtype : float32 or float64
        The input type of exported files.
    codebook : Codebook or None
        The base points kept; None for a model made from a `Network`.
    """

    def __init__(
        self,
        source: Codebook | Network,
        *,
        rows: int | None = None,
        conflicts: int | None = None,
        plan: Plan | None = None,
    ) -> None:
        self.classes, self.feature_names = source.classes, source.feature_names
        self.n_features, self.dtype = source.n_features, source.dtype
        self.codebook = source if isinstance(source, Codebook) else None
        self._network = source if isinstance(source, Network) else None
        self._source, self._rows, self._conflicts = source, rows, conflicts
        self._engine: Engine = (
            Searcher(source.sites, source.codes, plan)
            if isinstance(source, Codebook)
            else NetworkRunner(source)
        )
        self._one_row = (1, self.n_features) if source.is_plain else None

    def __repr__(self) -> str:
        return f"<Model of {self._source!r}>"

    def __str__(self) -> str:
        return str(self.summary())

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The label of each row of `X`, an array or data frame of shape (rows, features).

        A frame's columns are matched by name, if the model has names. Large batches run on
        `n_jobs` threads, by default one a core. NaN or infinity raises a `ValueError`.
        """
        # For one row, the general path's bookkeeping would cost more than the search.
        if type(X) is np.ndarray and X.shape == self._one_row and X.flags.c_contiguous:
            code = np.empty(1, np.int64)
            for stage in self._engine.stages.get(X.dtype, ()):
                stage(X, code)
                if code[0] >= 0:
                    return self.classes[code]
        table = validation.as_table(X, self.feature_names, self.n_features)
        return answer_rows(table, self._source, self._engine, self.classes, n_jobs)

    def prepare(self, dtype: Any = None) -> "Model":
        """Load the compiled kernels for rows of `dtype` now, and return the model.

        Otherwise `predict` uses NumPy until it has had enough work to repay the wait.
        """
        dtype = validation.as_dtype(self.dtype if dtype is None else dtype)
        self._engine.prepare(dtype if self._source.is_plain else validation.FLOAT64)
        return self

    @property
    def network(self) -> Network:
        """The explicit threshold network, built on first use."""
        if self._network is None:
            from voronet.builder import build_network

            assert self.codebook is not None
            self._network = build_network(self.codebook)
        return self._network

    def summary(self) -> Summary:
        """The model's size and what it keeps. This never builds the network."""
        book, net = self.codebook, self._network
        if book is None:
            keeps, net = "the network that it was given", self.network
            arrays = [net.weights, net.bias, net.links.indices, net.links.data, net.cell_class]
        else:
            keeps = "the whole boundary"
            maps = [part for part in (book.shift, book.matrix, book.offset) if part is not None]
            arrays = [book.points, book.codes, *maps]
        if net is not None:
            planes, cells, links, depth = net.n_planes, net.n_cells, net.n_links, net.depth
        elif book is not None:
            from voronet.builder import size_bound

            planes, cells, links = size_bound(np.bincount(book.codes), book.sites.shape[1])
            depth = 2
        return Summary(
            keeps=keeps,
            features=self.n_features,
            classes=len(self.classes),
            dtype=self.dtype.name,
            metric=book.metric if book else None,
            rows=self._rows,
            conflicts=self._conflicts,
            relevant_points=len(book.points) if book else None,
            network_built=net is not None,
            planes=int(planes),
            cells=int(cells),
            links=int(links),
            depth=depth,
            bytes=sum(narrowed(array).nbytes for array in arrays),
        )

    def to_onnx(
        self,
        path: FilePath | None = None,
        form: str = "auto",
        dtype: Any = None,
        *,
        string_labels: bool = True,
    ) -> "onnx.ModelProto":
        """The model in ONNX, also written to `path` if one is given.

        Parameters
        ----------
        form : "auto", "layers", "scores" or "grid"
            "layers" is the literal threshold network; "auto" is the fastest of the others.
        dtype : float32 or float64, optional
            The type of the input `X`; by default the model's.
        string_labels : bool
            If False, text labels are left out of the graph and `label` is the class index, for
            runtimes that have no string tensors.
        """
        from voronet.export import onnx_file

        form, dtype = onnx_file.choose_form(form, self.codebook), self._input_type(dtype)
        network = self.network if form == "layers" else None
        summary = self.summary()
        proto = onnx_file.assemble(self.codebook, network, form, dtype, summary, string_labels)
        if path is not None:
            onnx_file.write(proto, path)
        return proto

    def to_c(
        self, path: FilePath | None = None, *, prefix: str = "model", dtype: Any = None
    ) -> "Header":
        """The model as one C99 header, also written to `path` if one is given.

        Every name in it starts with `prefix`. The result has its `text`, `flash_bytes` and
        `ram_bytes`. `dtype` is as for `to_onnx`.
        """
        from voronet.export.c import make_header

        header = make_header(self._source, self._input_type(dtype), prefix, self.summary())
        if path is not None:
            with atomic.writing(path) as temporary:
                temporary.write_text(header.text, encoding="ascii")
        return header

    def explain(self, x: Any) -> "Explanation":
        """Why one row gets its label, and a radius within which the label cannot change."""
        from voronet.explanation import explain_row

        return explain_row(self._source, x)

    def _input_type(self, dtype: Any) -> np.dtype:
        dtype = validation.as_dtype(self.dtype if dtype is None else dtype)
        if self.codebook is not None and dtype.itemsize < self.dtype.itemsize:
            self._require_float32_suffices(self.codebook)
        return dtype

    def _require_float32_suffices(self, book: Codebook) -> None:
        points = book.decode(np.arange(len(book.points)))
        with np.errstate(over="ignore"):
            rounded = points.astype(np.float32)
        moved = (rounded != points).any(axis=1)
        if not np.isfinite(rounded).all() or not np.array_equal(
            self.predict(rounded[moved]), self.predict(points[moved])
        ):
            raise ValueError(
                "dtype float32 cannot tell this model's points apart; export as float64, "
                "or subtract the features' offset before compiling"
            )

    def save(self, path: FilePath, *, index: bool = True) -> None:
        """Write the model as a `.vnet` file.

        With `index`, a large model's search index goes in too, so that loading need not build it.
        """
        from voronet.io import vnet

        plan = self._engine.lasting_plan() if index else None
        vnet.write(path, vnet.Saved(self._source, self._rows, self._conflicts, plan))
