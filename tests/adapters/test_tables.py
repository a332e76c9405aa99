"""Pipelines of raw columns, against scikit-learn itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline as chain
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.preprocessing import OneHotEncoder as OneHot
from sklearn.preprocessing import OrdinalEncoder as Ordinal

from tests.raw_tables import customers
from voronet import convert

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, y = customers(200, 0)
Q, _ = customers(150, 1, strangers=True)
NUMBERS = ["age", "income"]
WORDS = ["plan", "city", "rooms", "member"]
LENIENT = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
IGNORING = OneHot(handle_unknown="ignore", sparse_output=False)
SCALED = chain(SimpleImputer(), StandardScaler())


def usual(words=IGNORING, numbers=SCALED, **options):
    return by_column((numbers, NUMBERS), (words, WORDS), **options)


def assert_reproduced(*steps, table=X, rows=Q):
    """Distances to all the training rows pin down every feature."""
    source = clone(chain(*steps, KNeighborsClassifier(3, algorithm="brute"))).fit(table, y)
    model = convert(source)
    distances, _ = source[-1].kneighbors(source[:-1].transform(rows), len(y))
    np.testing.assert_allclose(model.kneighbors(rows, len(y))[0], distances, 1e-6, 1e-6)
    clear = distances[:, 3] - distances[:, 2] > 1e-6
    assert np.array_equal(model.predict(rows)[clear], source.predict(rows)[clear])
    return model


@pytest.mark.parametrize("drop", [None, "first", "if_binary", ["pro", "Oslo", 2, True]], ids=str)
@pytest.mark.parametrize("unknown", ["ignore", "infrequent_if_exist", "warn"])
@pytest.mark.parametrize("pooling", [{}, {"min_frequency": 20}], ids=str)
def test_one_hot(drop, unknown, pooling):
    assert_reproduced(usual(OneHot(drop=drop, handle_unknown=unknown, **pooling)))


@pytest.mark.parametrize(
    "words",
    [
        OneHot(handle_unknown="infrequent_if_exist", max_categories=2, drop="if_binary"),
        OneHot(handle_unknown="infrequent_if_exist", max_categories=1),
        Ordinal(**LENIENT, encoded_missing_value=7),
        Ordinal(**LENIENT, encoded_missing_value=7, max_categories=3),
        Ordinal(**LENIENT, encoded_missing_value=-1, min_frequency=20),
        chain(Ordinal(**LENIENT), SimpleImputer(add_indicator=True), MinMaxScaler()),
        chain(Ordinal(**LENIENT, encoded_missing_value=-1), SimpleImputer(missing_values=-1)),
        chain(Ordinal(**LENIENT), IGNORING),
        chain(SimpleImputer(strategy="most_frequent", add_indicator=True), IGNORING),
        chain(IGNORING, PCA(3)),
        chain(IGNORING, SelectKBest(k=5), Normalizer("l1")),
    ],
    ids=range(11),
)
def test_categories(words):
    assert_reproduced(usual(words))


@pytest.mark.parametrize("mark", [np.nan, None, "", "?", pd.NA], ids=repr)
@pytest.mark.parametrize("strategy", ["constant", "most_frequent", None])
def test_each_spelling_of_missing_text(mark, strategy):
    def marked(frame):
        cell = None if mark is pd.NA else mark
        cities = [cell if pd.isna(city) else city for city in frame.city]
        return frame.assign(city=pd.Series(cities, dtype=object))

    imputer = strategy and SimpleImputer(missing_values=mark, strategy=strategy, add_indicator=True)
    step = by_column((SCALED, NUMBERS), (chain(imputer, IGNORING), ["city"]))
    assert_reproduced(step, table=marked(X), rows=marked(Q))


@pytest.mark.parametrize(
    "numbers",
    [
        SimpleImputer(strategy="median", add_indicator=True),
        SimpleImputer(strategy="constant", fill_value=-3),
        SimpleImputer(strategy=np.max),
        chain(
            StandardScaler(), SimpleImputer(strategy="constant", fill_value=2, add_indicator=True)
        ),
        chain(SimpleImputer(strategy="constant"), SimpleImputer(missing_values=0), MinMaxScaler()),
        chain(SCALED, Normalizer("max"), MinMaxScaler(), PCA(1), Normalizer()),
    ],
    ids=range(6),
)
def test_numbers(numbers):
    assert_reproduced(usual(chain(IGNORING, Normalizer()), numbers))


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("strategy", ["mean", "most_frequent", "constant"])
def test_a_column_that_was_empty(keep, strategy):
    imputer = SimpleImputer(strategy=strategy, keep_empty_features=keep, add_indicator=True)
    assert_reproduced(usual(numbers=imputer), table=X.assign(age=np.nan))


def test_whole_numbers_get_a_whole_fill_as_in_scikit_learn():
    rows = np.random.default_rng(0).integers(5, size=(300, 3))
    imputer = SimpleImputer(missing_values=0, strategy="median", add_indicator=True)
    assert_reproduced(imputer, table=rows[:200], rows=rows[200:])


@pytest.mark.parametrize(
    "steps",
    [
        [usual(sparse_threshold=1, words=OneHot(handle_unknown="ignore")), Normalizer()],
        [usual(), StandardScaler(), Normalizer("l1"), PCA(4), SelectKBest(k=3)],
        [by_column((usual(), [*WORDS, *NUMBERS]), ("passthrough", ["income"]), ("drop", []))],
        [by_column((SCALED, slice(0, 2)), (IGNORING, make_column_selector("i(ty)$")))],
        [by_column((SCALED, [True, True, *[False] * 5]), (IGNORING, [-3, 2]), (IGNORING, []))],
        [by_column((SCALED, NUMBERS), ("drop", ["note"]), remainder=IGNORING)],
        [
            usual(),
            by_column((MinMaxScaler(), slice(0, 4)), (PCA(1), [3, 3, 9]), remainder="passthrough"),
        ],
        [usual("passthrough"), by_column((IGNORING, [2, 3, 4, 5]), remainder="passthrough")],
        [usual(), PCA(5), by_column((Normalizer(), [4, 0]), (MinMaxScaler(), [1]))],
        [
            usual().set_output(transform="pandas"),
            by_column((Normalizer(), make_column_selector("_"))),
        ],
        [
            ColumnTransformer(
                [("a", SCALED, NUMBERS), ("b", IGNORING, WORDS)], transformer_weights={"b": 0.3}
            )
        ],
    ],
    ids=range(11),
)
def test_layouts(steps):
    assert "note" not in assert_reproduced(*steps).feature_names


def test_an_array_keeps_the_places_of_dropped_columns():
    step = by_column((SCALED, [0, 1]), (IGNORING, [3]))
    model = assert_reproduced(step, table=X.to_numpy(), rows=Q.to_numpy())
    assert (model.feature_names, model.n_features) == (None, 7)


@pytest.mark.parametrize("after", [None, PCA(2)])
@pytest.mark.parametrize("step", [StandardScaler(), "passthrough"])
def test_affine_columns_stay_a_plain_codebook(step, after):
    table, rows = (frame.assign(age=frame.age.fillna(1)) for frame in (X, Q))
    columns = by_column((step, ["rooms", "age"]), (step, ["income"]))
    model = assert_reproduced(columns, after, table=table, rows=rows)
    assert model.inputs is None
    assert model.feature_names == ("age", "income", "rooms")


def test_samplers_do_nothing_to_new_rows():
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    source = make_pipeline(usual(), SMOTE(random_state=0), PCA(4), NearestCentroid()).fit(X, y)
    assert np.array_equal(convert(source).predict(Q), source.predict(Q))


def test_clusters_are_labelled_from_raw_rows():
    source = chain(usual(), KMeans(5, random_state=0)).fit(X)
    majority = np.array([pd.Series(y[source.predict(X) == k]).mode()[0] for k in range(5)])
    assert np.array_equal(convert(source, X, y).predict(Q), majority[source.predict(Q)])


@pytest.mark.parametrize("encoder", [OneHot(), chain(Ordinal(), SimpleImputer())])
def test_a_row_that_scikit_learn_refuses_is_refused(encoder):
    model = convert(chain(usual(encoder), KNeighborsClassifier()).fit(X, y))
    with pytest.raises(ValueError, match="row 0, column 'city': 'Rome' is not a category"):
        model.predict(X.assign(city="Rome"))


MIXED = X.assign(city=pd.Series([None, np.nan, "a", "b"] * 50, dtype=object))


@pytest.mark.parametrize(
    ("step", "table", "cause"),
    [
        (usual(), MIXED, "tells nan from None.*write all of them as NaN"),
        (usual(numbers=KNNImputer()), X, "KNNImputer.*teacher"),
        (usual(numbers=chain(SCALED, IGNORING)), X, "encode first"),
        (usual(numbers=chain(SCALED, PCA(), SimpleImputer())), X, "impute first"),
        (usual(), X.assign(rooms=2**53 + X.rooms), "give the column as text"),
        (by_column((IGNORING, ["city"])), X.assign(city=pd.Timestamp(0)), "text or numbers"),
        (
            by_column((MinMaxScaler(), ["income"]), (IGNORING, WORDS)),
            X.assign(income=(X.income + 3e6).astype("float32")),
            "rounding errors in float32",
        ),
    ],
    ids=range(7),
)
def test_refusals_name_the_next_step(step, table, cause):
    source = clone(chain(step, KNeighborsClassifier())).fit(table, y)
    with pytest.raises(ValueError, match=cause):
        convert(source)
