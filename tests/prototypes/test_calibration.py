import numpy as np
import pytest
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import voronet
from voronet import LVQ, VoronoiClassifier
from voronet.prototypes.calibration import calibrate

CENTRES = np.array([[0, 0, 0], [2, 0, 0], [0, 2.5, 0]])


def gaussians(n, seed):
    """Rows, labels, and the true probabilities."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    X = CENTRES[y] + rng.normal(size=(n, 3))
    return X, y, softmax(-np.square(X[:, None] - CENTRES).sum(axis=2) / 2, axis=1)


X, Y, _ = gaussians(1500, 0)
Q, TRUTH, BAYES = gaussians(4000, 1)


def test_the_true_temperature_is_found():
    distances = np.linalg.norm(Q[:, None] - CENTRES, axis=2)
    assert abs(calibrate(distances, TRUTH).probabilities(distances) - BAYES).mean() < 0.01


def streamed():
    lvq = LVQ(3, "glvq")
    for part in np.array_split(np.arange(len(X)), 15):
        lvq.partial_fit(X[part] * 1000, Y[part])
    return lvq


@pytest.mark.parametrize(
    ("fit", "allowance"),
    [
        (lambda: LVQ(3).fit(X * 1000, Y), 0.02),
        (lambda: LVQ(3, "gmlvq", steps=20_000).fit(X * 1000, Y), 0.03),
        (lambda: VoronoiClassifier(3, scale=True).fit(X * 1000, Y), 0.03),
        (streamed, 0.03),
        (lambda: VoronoiClassifier().fit(X * 1000, Y), 0.2),
    ],
)
def test_probabilities_are_calibrated_and_agree_with_the_label(fit, allowance):
    fitted = fit()
    rows = np.vstack([Q * 1000, [[1e30, 0, 0], [0, -1e100, 0]]])
    given = fitted.predict_proba(rows)
    assert np.array_equal(given.argmax(axis=1), fitted.predict(rows))
    assert given.sum(axis=1) == pytest.approx(1)
    given = given[: len(Q)]
    assert log_loss(TRUTH, given) < log_loss(TRUTH, BAYES) + allowance
    assert abs(given.max(axis=1).mean() - np.mean(given.argmax(axis=1) == TRUTH)) < 0.04


def test_prototypes_that_memorise_noise_claim_no_confidence():
    y = np.random.default_rng(9).integers(2, size=300)
    lvq = LVQ(100, steps=30_000).fit(X[:300], y)
    assert lvq.score(X[:300], y) > 0.7
    assert lvq.predict_proba(Q).max(axis=1).mean() < 0.58


def test_a_converted_and_saved_model_keeps_the_probabilities(tmp_path):
    lvq = LVQ(9, steps=3000).fit(X, Y)
    voronet.convert(lvq).save(tmp_path / "m.vnet")
    assert np.array_equal(voronet.load(tmp_path / "m.vnet").predict_proba(Q), lvq.predict_proba(Q))


@pytest.mark.parametrize("estimator", [LVQ(2, steps=3000), VoronoiClassifier()])
def test_ranking_metrics_and_recalibration_work(estimator):
    rows, labels = X[Y < 2], Y[Y < 2]
    assert cross_val_score(estimator, rows, labels, cv=2, scoring="roc_auc").mean() > 0.85
    assert CalibratedClassifierCV(estimator, cv=2).fit(rows, labels).score(rows, labels) > 0.8


@pytest.mark.parametrize("options", [{}, {"weights": "distance", "metric": "manhattan"}])
def test_a_voting_estimator_gives_the_shares_of_scikit_learn(options):
    ours = VoronoiClassifier(n_neighbors=6, **options).fit(X, Y)
    theirs = KNeighborsClassifier(6, **options).fit(X, Y)
    assert ours.predict_proba(Q[:300]) == pytest.approx(theirs.predict_proba(Q[:300]))
    assert not hasattr(VoronoiClassifier(minimize="training"), "predict_proba")


@pytest.mark.parametrize(("method", "n"), [("soft", 8), ("glvq", 2)])
def test_weights_move_the_boundary_as_priors_do(method, n):
    rows, labels = X[Y < 2, :1], Y[Y < 2]
    lvq = LVQ(n, method, steps=20_000).fit(rows, labels, sample_weight=np.where(labels, 5, 1))
    boundary = 2 - 3 * lvq.predict(np.linspace(-1, 2, 301)[:, None]).mean()
    assert boundary == pytest.approx(1 - np.log(5) / 2, abs=0.3)  # Bayes'; at equal weights, 1


def test_rows_without_weight_have_no_part():
    weights = np.arange(len(X)) % 2
    spoilt = LVQ(3, steps=2000).fit(np.where(weights[:, None], X, 99), Y, sample_weight=weights)
    assert np.array_equal(spoilt.prototypes_, LVQ(3, steps=2000).fit(X[1::2], Y[1::2]).prototypes_)
    with pytest.raises(ValueError, match="negative"):
        LVQ(3).fit(X, Y, sample_weight=-weights)


@pytest.mark.parametrize("method", ["soft", "glvq"])
def test_cosine_prototypes_see_directions_only(method):
    rng = np.random.default_rng(0)
    y = np.arange(900) % 3
    rows = (np.eye(8)[y] + 0.25 * rng.normal(size=(900, 8))) * 10 ** rng.uniform(-3, 3, (900, 1))
    lvq = LVQ(6, method, metric="cosine", steps=10_000).fit(rows[:600], y[:600])
    assert np.linalg.norm(lvq.prototypes_, axis=1) == pytest.approx(1, 1e-5)
    expected = lvq.prototype_labels_[(rows @ lvq.prototypes_.T).argmax(axis=1)]
    assert np.array_equal(voronet.convert(lvq).predict(rows), expected)
    assert lvq.score(rows[600:], y[600:]) > 0.97
    with pytest.raises(ValueError, match="row 0: a zero vector"):
        LVQ(3, metric="cosine").fit(np.r_[np.zeros((1, 8)), rows[1:]], y)


@pytest.mark.parametrize("odds", [1, 5])
def test_noisy_classes_get_their_true_probabilities_wherever_prototypes_drift(odds):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1200, 2))
    labels = rng.random(1200) < 1 / (1 + np.exp(-rows[:, 0]))
    weights = None if odds == 1 else np.where(labels, odds, 1)
    found = LVQ(2).fit(rows, labels, sample_weight=weights).predict_proba(rows)[:, 1]
    assert abs(found - 1 / (1 + np.exp(-rows[:, 0]) / odds)).mean() < 0.15
