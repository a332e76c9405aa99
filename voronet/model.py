"""A compiled classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core import validation
from voronet.core.inputs import Encoded, InputStage
from voronet.core.network import Network
from voronet.core.summary import Summary
from voronet.io import atomic
from voronet.io.atomic import FilePath
from voronet.rules import EncodedRule, Rule, Source, rule_for

if TYPE_CHECKING:
    import onnx

    from voronet.explanation import Explanation
    from voronet.export.c import Header
    from voronet.fitting.report import FitReport
    from voronet.minimize.options import MinimizeOptions
    from voronet.minimize.report import Frontier, MinimizeReport
    from voronet.minimize.results import Minimised
    from voronet.minimize.teacher import Teacher


class Model:
    """A compiled classifier, as `compile`, `convert`, `fit` and `load` return it.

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
    inputs : InputStage or None
        How raw columns are imputed and encoded. `codebook` and `network` take its features.
    report : MinimizeReport, FitReport or None
        The evidence from `minimize` or `fit`; it is not saved.
    """

    def __init__(
        self, rule: Rule | Source | Encoded, report: "MinimizeReport | FitReport | None" = None
    ) -> None:
        self._rule = rule if isinstance(rule, Rule) else rule_for(rule)
        self._labeller = self._rule.labeller
        self.source = self._rule.source
        self.codebook = self._rule.codebook
        self.inputs = self._rule.inputs
        self.classes = self.source.classes
        self.feature_names = self.source.feature_names
        self.n_features = self.source.n_features
        self.dtype = self.source.dtype
        self.report = report

    def __repr__(self) -> str:
        return f"<Model of {self.source!r}>"

    def __str__(self) -> str:
        return str(self.summary())

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The label of each row of `X`, an array or data frame of shape (rows, features).

        A frame's columns are matched by name, if the model has names. Large batches run on
        `n_jobs` threads, by default one a core. Infinity raises a `ValueError`, and so does a
        missing cell in a column that the model does not impute.
        """
        return self._labeller.label(X, n_jobs)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """Each class's probability, of shape (rows, classes). The largest is the label's.

        They are a vote's shares, or for trained prototypes calibrated on held-out rows. An
        outlier's are all 0.
        """
        return self._rule.predict_proba(X, n_jobs)

    def class_distances(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The distance to each class's nearest base point, of shape (rows, classes).

        Distances are in scikit-learn's units for the metric, after any affine map.
        """
        return self._rule.class_distances(X, n_jobs)

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, n_jobs: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances to the nearest base points, and their rows in the table given.

        Both have shape (rows, n_neighbors), nearest first; by default as many as vote.
        """
        return self._rule.kneighbors(X, n_neighbors, n_jobs)

    def with_outliers(
        self,
        max_distance: float | None = None,
        *,
        reject_rate: float | None = None,
        X: Any = None,
        outlier_label: Any = None,
    ) -> "Model":
        """A new model that gives rows far from every base point a label of their own.

        Parameters
        ----------
        max_distance : float, optional
            A row further than this from every base point is an outlier.
        reject_rate : float, optional
            Choose the distance instead, so that at most this share of known rows is rejected.
        X : array or data frame, optional
            Known rows that are no base points, for `reject_rate`. By default each of a compiled
            table's rows is left out in turn.
        outlier_label : text or a number, optional
            By default -1 beside numbers, and "unknown" beside other labels.
        """
        return Model(self._rule.with_outliers(max_distance, reject_rate, outlier_label, X))

    def with_inputs(self, stage: InputStage) -> "Model":
        """A new model of raw columns, for a model of the features that `stage` makes of them."""
        inner = Encoded(stage, self.source).inner
        named = replace(inner, feature_names=stage.encoded_names)
        return Model(EncodedRule(stage, rule_for(named, self._rule.provenance)), self.report)

    @property
    def inner(self) -> "Model":
        """The model behind `inputs`, which takes its features; without `inputs`, this one."""
        return Model(self._rule.inner) if isinstance(self._rule, EncodedRule) else self

    def _features(self, X: Any) -> Any:
        return X if self.inputs is None else self.inputs.transform(X)

    def _encoded(self, options: "MinimizeOptions") -> "MinimizeOptions":
        if options.validation is None:
            return options
        X, y = options.validation
        return replace(options, validation=(self._features(X), y))

    def _teacher(self, X: Any, y: Any, options: "MinimizeOptions") -> "Teacher":
        from voronet.minimize.given_teacher import given_teacher

        own = self._rule.teacher()
        return own if options.teacher is None else given_teacher(own, self.inputs, X, y, options)

    def _minimised(self, found: "Minimised") -> "Model":
        source, provenance, report = found
        rule = rule_for(source, provenance)
        return Model(rule if self.inputs is None else EncodedRule(self.inputs, rule), report)

    def prepare(self, dtype: Any = None) -> "Model":
        """Load the compiled kernels for rows of `dtype` now, and return the model.

        Otherwise `predict` uses NumPy until it has had enough work to repay the wait.
        """
        self._labeller.prepare(self._as_dtype(dtype))
        return self

    @property
    def network(self) -> Network:
        """The explicit threshold network, built on first use."""
        return self._rule.network()

    def minimize(
        self,
        X: Any,
        y: Any,
        keep: str = "training",
        *,
        objective: str = "units",
        tolerance: float | None = None,
        max_units: int | None = None,
        keep_classes: bool = True,
        validation: tuple[Any, Any] | None = None,
        teacher: Any = None,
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
        keep_classes : bool
            A class that this model mostly gets right keeps at least half of its rows. False lets
            a small network lose rare classes.
        validation : (X, y), optional
            The rows on which accuracy is measured. By default some of `X` are held out for that.
        teacher : fitted classifier or function, optional
            With `keep="accuracy"`, the network learns its answers in place of this model's. It
            takes tables like `X`, and gives labels or probabilities.
        passes : list, optional
            Run these on the model's own network instead of the search: names from
            `voronet.minimize.passes`, or functions ``(network, X, y) -> Network``.
        n_jobs : int, optional
            Workers for the restarts, by default one a core. The result does not depend on it.
        time_limit : float, optional
            Seconds after which, as after Ctrl-C, no new round starts and the best network so far
            is finished.
        """
        from voronet.minimize.api import minimize
        from voronet.minimize.options import MinimizeOptions

        options = MinimizeOptions(
            keep=keep,
            objective=objective,
            tolerance=tolerance,
            max_units=max_units,
            keep_classes=keep_classes,
            validation=validation,
            teacher=teacher,
            passes=passes,
            random_state=random_state,
            n_jobs=n_jobs,
            time_limit=time_limit,
        )
        found = minimize(self._teacher(X, y, options), self._features(X), y, self._encoded(options))
        return self._minimised(found)

    def frontier(
        self,
        X: Any,
        y: Any,
        *,
        objective: str = "units",
        validation: tuple[Any, Any] | None = None,
        teacher: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
    ) -> "Frontier":
        """Models of several sizes, smallest first, with their accuracies. It prints as a table.

        The options are those of `minimize`.
        """
        from voronet.minimize.api import frontier
        from voronet.minimize.options import MinimizeOptions
        from voronet.minimize.report import Frontier

        options = MinimizeOptions(
            keep="accuracy",
            objective=objective,
            validation=validation,
            teacher=teacher,
            random_state=random_state,
            n_jobs=n_jobs,
            time_limit=time_limit,
        )
        found = frontier(self._teacher(X, y, options), self._features(X), y, self._encoded(options))
        return Frontier.of([self._minimised(each) for each in found])

    def summary(self) -> Summary:
        """The model's size and what it keeps. This never builds the network."""
        return self._rule.summary()

    def to_onnx(
        self,
        path: FilePath | None = None,
        form: str = "auto",
        dtype: Any = None,
        *,
        outputs: Sequence[str] = (),
        opset: int | None = None,
        string_labels: bool = True,
    ) -> "onnx.ModelProto":
        """The model in ONNX, also written to `path` if one is given.

        Parameters
        ----------
        form : "auto", "layers", "scores" or "grid"
            "layers" is the literal threshold network; "auto" is the fastest of the others.
        dtype : float32 or float64, optional
            The type of the input `X`; by default the model's.
        outputs : list of "probabilities", "class_distances" and "neighbors"
            Outputs beyond `label` and `class_index`; `neighbors` brings `neighbor_distances`.
        opset : int, optional
            The version of the operators, 13 or more, to match a graph that this one will join.
        string_labels : bool
            If False, text labels are left out of the graph and `label` is the class index, for
            runtimes that have no string tensors.
        """
        from voronet.export.onnx.file import write
        from voronet.export.onnx.options import OLDEST_OPSET, OnnxOptions

        opset = OLDEST_OPSET if opset is None else opset
        options = OnnxOptions(form, outputs, opset, string_labels)
        proto = self._rule.to_onnx(self._input_type(dtype), options)
        if path is not None:
            write(proto, path)
        return proto

    def to_c(
        self, path: FilePath | None = None, *, prefix: str = "model", dtype: Any = None
    ) -> "Header":
        """The model as one C99 header, also written to `path` if one is given.

        Every name in it starts with `prefix`. The result has its `text`, `flash_bytes` and
        `ram_bytes`. `dtype` is as for `to_onnx`; base points also take "uint8".
        """
        header = self._rule.to_c(self._input_type(dtype, self._rule.c_only_types), prefix)
        if path is not None:
            with atomic.writing(path) as temporary:
                temporary.write_text(header.text, encoding="ascii")
        return header

    def explain(self, x: Any) -> "Explanation":
        """Why one row gets its label, and a radius within which the label cannot change."""
        from voronet.explanation import explain

        return explain(self.source, x)

    def _as_dtype(self, dtype: Any, others: tuple[np.dtype, ...] = ()) -> np.dtype:
        choices = (*self._rule.input_types, *others)
        return validation.as_dtype(self.dtype if dtype is None else dtype, choices)

    def _input_type(self, dtype: Any, others: tuple[np.dtype, ...] = ()) -> np.dtype:
        dtype = self._as_dtype(dtype, others)
        self._rule.require_input_type(dtype)
        return dtype

    def save(self, path: FilePath, *, index: bool = True) -> None:
        """Write the model as a `.vnet` file.

        With `index`, a large model's search index goes in too, so that loading need not build it.
        """
        from voronet.io import vnet

        plan = self._rule.engine.plan_to_store() if index else None
        vnet.write(path, vnet.Saved(self.source, self._rule.provenance, plan))
