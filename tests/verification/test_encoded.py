"""Models of raw columns are probed with rows that they accept."""

import json
from dataclasses import replace
from itertools import product

import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, OrdinalEncoder, StandardScaler

import voronet
from tests.raw_tables import customers
from voronet.verification.artefacts import open_artefact

X, y = customers(80, 0)


def converted(k=3, last=()):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["age", "income"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city"]),
        (OneHotEncoder(), ["plan", "member"]),
        (OrdinalEncoder(), ["rooms"]),
    )
    return voronet.convert(make_pipeline(columns, *last, KNeighborsClassifier(k)).fit(X, y))


def verify(artefact, **options):
    return voronet.verify(artefact, X, y, probes=400, **options)


@pytest.mark.parametrize(("k", "last"), [(1, []), (3, [Normalizer()])])
def test_honest_models_pass(k, last):
    model = converted(k, last)
    proto = model.to_onnx(outputs=["probabilities"])
    for artefact, against in product((model, proto), ("table", "model")):
        found = verify(artefact, against=against)
        assert found.ok and found.checks[1].checked > 300, found


@pytest.mark.parametrize(("column", "cell"), [("city", None), ("age", None), ("city", "Rome")])
def test_a_fault_on_cells_that_the_table_lacks_is_found_and_shown_raw(column, cell):
    model = converted()
    artefact, at = open_artefact(model), model.feature_names.index(column)
    known = set(X[column].dropna())

    def run(table):
        odd = [v is None if cell is None else v not in {None, *known} for v in table[:, at]]
        return (artefact.run(table) + odd) % 3

    complete = X.notna().all(axis=1)
    found = voronet.verify(replace(artefact, run=run), X[complete], y[complete], probes=400)
    assert [check.faults > 0 for check in found.checks] == [False, True]
    point = json.loads(json.dumps(found.as_dict(), allow_nan=False))["checks"][1]["differences"][0]
    assert point["point"][model.feature_names.index("plan")] in {"pro", "basic", "plus"}


def test_a_file_that_fills_in_another_number_fails_beside_its_source():
    model = converted()
    age, *others = model.inputs.parts
    stage = replace(model.inputs, parts=[replace(age, fill=age.fill + 5), *others])
    proto = model.inner.with_inputs(stage).to_onnx()
    assert "input stage" in verify(proto).notes[-1]
    assert verify(model.to_onnx(), source=model) and not verify(proto, source=model)
