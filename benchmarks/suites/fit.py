"""`voronet.fit` on raw tables, beside four of scikit-learn's classifiers tuned by grid search.

Each table is shuffled once. Every contender gets two thirds of it, and is tested on the rest.
"""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import voronet
from benchmarks.report import Report
from benchmarks.sources import keel_file

if TYPE_CHECKING:
    from pandas import DataFrame

CASES = ("wdbc", "crx", "pima", "mammographic", "vehicle", "tic-tac-toe", "german")
CASES += ("contraceptive", "segment", "splice", "chess", "spambase")
CAPTION = "Test accuracy in percent"
VOTES = {"n_neighbors": [1, 5, 11, 25], "weights": ["uniform", "distance"], "p": [1, 2]}
PEERS = {
    "Vote": (KNeighborsClassifier(algorithm="brute"), VOTES),
    "Forest": (RandomForestClassifier(random_state=0), {"max_features": ["sqrt", 0.4]}),
    "SVM": (SVC(), {"C": [1, 10, 100], "gamma": ["scale", 0.01, 0.1]}),
    "Logistic": (LogisticRegression(max_iter=2000), {"C": [0.1, 1, 10]}),
}


def run(name: str, report: Report, effort: float) -> None:
    table = load(name)
    labels = table.pop(table.columns[-1]).to_numpy()
    X, X_test, y, y_test = train_test_split(
        table, labels, test_size=1 / 3, stratify=labels, random_state=0
    )
    stated, answers, chosen, size = ours(X, y, X_test)
    row = {
        "Table": name,
        "Rows x columns": f"{len(table):,} x {X.shape[1]}",
        "Stated": f"{100 * stated:.1f}",
        "`fit`": f"{100 * np.mean(answers == y_test):.1f}",
    }
    for peer in PEERS:
        row[peer] = f"{100 * np.mean(tuned(peer, X, y, X_test) == y_test):.1f}"
    report.add(CAPTION, row | {"`fit` chose": chosen, "Bytes": f"{size:,}"})


def finish(report: Report) -> None:
    if rows := report.tables.get(CAPTION):
        columns = ("Stated", "`fit`", *PEERS)
        means = {name: f"{np.mean([float(row[name]) for row in rows]):.1f}" for name in columns}
        report.add(CAPTION, {"Table": "mean"} | means)


def load(name: str) -> "DataFrame":
    import pandas as pd
    from platformdirs import user_cache_path

    try:
        file = keel_file(name, user_cache_path("voronet-benchmarks", ensure_exists=True))
    except KeyError:
        raise ValueError(f"KEEL has no such table; the usual ones are {', '.join(CASES)}") from None
    table = pd.read_csv(file, header=None, skipinitialspace=True, comment="@", na_values="?")
    return table.add_prefix("x")


def ours(X: "DataFrame", y: np.ndarray, X_test: "DataFrame") -> tuple[float, np.ndarray, str, int]:
    """The stated accuracy, the answers, what was chosen, and its bytes."""
    model = voronet.fit(X, y, n_jobs=1)
    return model.report.accuracy, model.predict(X_test), model.report.chosen, model.report.bytes


def tuned(peer: str, X: "DataFrame", y: np.ndarray, X_test: "DataFrame") -> np.ndarray:
    """The answers of a peer, in the setting that three-fold cross-validation finds best."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    classifier, grid = PEERS[peer]
    search = GridSearchCV(classifier, grid, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    return Pipeline([("columns", columns), ("search", search)]).fit(X, y).predict(X_test)
