"""A compiled classifier."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import narrowed
from voronet.core.provenance import Keeps, Provenance
from voronet.core.summary import Summary
from voronet.io import atomic
from voronet.io.atomic import FilePath
from voronet.search import Engine, Searcher
from voronet.search.batches import Labeller
from voronet.search.circuit import NetworkRunner
from voronet.search.indexes import Plan

if TYPE_CHECKING:
    import onnx

    from voronet.explanation import Explanation
    from voronet.export.c import Header
    from voronet.minimize.driver import Minimiser
    from voronet.minimize.report import Frontier, Report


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
    report : Report or None
        The evidence from `minimize`; it is not saved.
    """

    def __init__(
        self,
        source: Codebook | Network,
        provenance: Provenance | None = None,
        *,
        plan: Plan | None = None,
        typical: np.ndarray | None = None,
        report: "Report | None" = None,
    ) -> None:
        self.classes, self.feature_names = source.classes, source.feature_names
        self.n_features, self.dtype = source.n_features, source.dtype
        self.codebook = source if isinstance(source, Codebook) else None
        self._network = source if isinstance(source, Network) else None
        self.source = source
        self._provenance = provenance or Provenance(
            Keeps.BOUNDARY if self.codebook else Keeps.NETWORK
        )
        self.report = report
        self._engine: Engine = (
            Searcher(source.sites, source.codes, plan, typical)
            if isinstance(source, Codebook)
            else NetworkRunner(source)
        )
        self._labeller = Labeller(source, self._engine, self.classes)

    def __repr__(self) -> str:
        return f"<Model of {self.source!r}>"

    def __str__(self) -> str:
        return str(self.summary())

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The label of each row of `X`, an array or data frame of shape (rows, features).

        A frame's columns are matched by name, if the model has names. Large batches run on
        `n_jobs` threads, by default one a core. NaN or infinity raises a `ValueError`.
        """
        return self._labeller.label(X, n_jobs)

    def prepare(self, dtype: Any = None) -> "Model":
        """Load the compiled kernels for rows of `dtype` now, and return the model.

        Otherwise `predict` uses NumPy until it has had enough work to repay the wait.
        """
        dtype = validation.as_dtype(self.dtype if dtype is None else dtype)
        self._engine.prepare(dtype if self.source.is_plain else validation.FLOAT64)
        return self

    @property
    def network(self) -> Network:
        """The explicit threshold network, built on first use."""
        if self._network is None:
            from voronet.builder import build_network

            assert self.codebook is not None
            self._network = build_network(self.codebook)
        return self._network

    def minimize(
        self,
        X: Any,
        y: Any,
        keep: str = "training",
        *,
        objective: str = "units",
        tolerance: float | None = None,
        max_units: int | None = None,
        validation: tuple[Any, Any] | None = None,
        passes: Sequence[Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
    ) -> "Model":
        """A new model whose network is far smaller, with the evidence in its `report`.

        A request that cannot be met raises a `ValueError`.

        Parameters
        ----------
        X, y : the training rows and their labels
        keep : "training" or "accuracy"
            Every row's label; or the accuracy on rows that the search has not seen.
        objective : "units", "planes" or "links"
        tolerance : float, optional
            The accuracy that may be lost; 0.01 if `max_units` is not given either.
        max_units : int, optional
            The most planes and cells together. Alone, it asks for the most accurate such network.
        validation : (X, y), optional
            The rows that judge accuracy. By default some of `X` are left out for that.
        passes : list, optional
            Run these on the model's own network instead of the search: names from
            `voronet.minimize.passes`, or functions ``(network, X, y) -> Network``.
        n_jobs : int, optional
            Workers for the restarts, by default one a core. The result does not depend on it.
        time_limit : float, optional
            Seconds after which, as after Ctrl-C, no new round starts and the best network so far
            is finished.
        """
        minimiser = self._minimiser((X, y), objective, validation, random_state, n_jobs, time_limit)
        network, claim, report = minimiser.minimize(keep, tolerance, max_units, passes)
        return Model(network, claim, report=report)

    def frontier(
        self,
        X: Any,
        y: Any,
        *,
        objective: str = "units",
        validation: tuple[Any, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
    ) -> "Frontier":
        """Models of several sizes, smallest first, with their accuracies. It prints as a table.

        The options are those of `minimize`.
        """
        from voronet.minimize.report import Frontier, Point

        minimiser = self._minimiser((X, y), objective, validation, random_state, n_jobs, time_limit)
        points = []
        for net, claim, report in minimiser.frontier():
            sizes = net.n_units, net.n_planes, net.n_cells, net.n_links
            points.append(
                Point(
                    Model(net, claim, report=report),
                    *sizes,
                    claim.estimate.accuracy if claim.estimate else 0,
                )
            )
        return Frontier(points)

    def _minimiser(self, *options: Any) -> "Minimiser":
        from voronet.minimize.driver import Minimiser
        from voronet.minimize.source import Source

        source = Source(
            self.source, self._engine, self._provenance.rows, self._network, lambda: self.network
        )
        return Minimiser(source, *options)

    def summary(self) -> Summary:
        """The model's size and what it keeps. This never builds the network."""
        book, net = self.codebook, self._network
        if book is None:
            net = self.network
            arrays = [net.weights, net.bias, net.links.indices, net.links.data, net.cell_class]
        else:
            maps = [part for part in (book.shift, book.matrix, book.offset) if part is not None]
            arrays = [book.points, book.codes, *maps]
        if net is not None:
            planes, cells, links, depth = net.n_planes, net.n_cells, net.n_links, net.depth
        elif book is not None:
            from voronet.builder import size_bound

            planes, cells, links = size_bound(np.bincount(book.codes), book.sites.shape[1])
            depth = 2
        estimate = self._provenance.estimate
        return Summary(
            keeps=self._provenance.keeps.value,
            features=self.n_features,
            classes=len(self.classes),
            dtype=self.dtype.name,
            metric=book.metric if book else None,
            rows=self._provenance.rows,
            conflicts=self._provenance.conflicts,
            relevant_points=len(book.points) if book else None,
            network_built=net is not None,
            planes=int(planes),
            cells=int(cells),
            links=int(links),
            depth=depth,
            bytes=sum(narrowed(array).nbytes for array in arrays),
            accuracy=estimate.accuracy if estimate else None,
            judged_on=estimate.describe_rows() if estimate else None,
            judged_rows=estimate.n_rows if estimate else None,
            lost_classes=list(self._provenance.lost_classes),
            table=self._provenance.table,
            scaled=self._provenance.scaled,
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
        from voronet.export.onnx import file as onnx_file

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

        header = make_header(self.source, self._input_type(dtype), prefix, self.summary())
        if path is not None:
            with atomic.writing(path) as temporary:
                temporary.write_text(header.text, encoding="ascii")
        return header

    def explain(self, x: Any) -> "Explanation":
        """Why one row gets its label, and a radius within which the label cannot change."""
        from voronet.explanation import explain_row

        return explain_row(self.source, x)

    def _input_type(self, dtype: Any) -> np.dtype:
        dtype = validation.as_dtype(self.dtype if dtype is None else dtype)
        if self.codebook is not None and dtype.itemsize < self.dtype.itemsize:
            self._require_float32_suffices(self.codebook)
        if dtype.itemsize < self.dtype.itemsize and not self._provenance.in_float32:
            raise ValueError(
                f"in dtype float32 this model would not keep {self._provenance.keeps}; export as "
                "float64, or compile and minimise float32 rows"
            )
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
        vnet.write(path, vnet.Saved(self.source, self._provenance, plan))
