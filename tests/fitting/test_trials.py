import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from voronet.core.embedding import METRICS, Embedding
from voronet.fitting.choosing import as_good_as_best
from voronet.fitting.learners import vote_answers
from voronet.fitting.metric_learning import learn_projection, learn_relevance
from voronet.fitting.recipes import Space
from voronet.fitting.trials import Trials, make_folds
from voronet.support.arrays import LabelledRows


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_one_search_scores_every_vote_as_scikit_learn_does(metric):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3)), rng.integers(3, size=30)
    rows = Embedding(metric=metric).apply(X)
    answers = vote_answers(LabelledRows(rows, y), rows, np.arange(30), metric, most=4)
    assert len(answers) == 5
    for vote, codes in answers.items():
        peer = KNeighborsClassifier(vote.n_neighbors, weights=vote.weights, metric=metric.name)
        assert np.array_equal(codes, cross_val_predict(peer, X, y, cv=LeaveOneOut()))


def test_learnt_metrics_find_what_tells_the_classes_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6))
    data = LabelledRows(X, (X[:, 0] > X[:, 1]).astype(int))
    start = Embedding(np.zeros(6), np.ones(6))
    weights = learn_relevance(data, start, rng).matrix
    assert weights[:2].min() > 3 * weights[2:].max()
    leading = np.linalg.svd(learn_projection(data, start, rng).matrix)[0][:, 0]
    assert abs(leading[0] - leading[1]) / np.sqrt(2) > 0.98


def test_a_folds_labels_have_no_part_in_its_metric():
    rng = np.random.default_rng(0)
    data = LabelledRows(rng.normal(size=(60, 3)), np.arange(60) % 2)
    folds = make_folds(data, None, rng)
    altered = data.codes.copy()
    altered[folds[0].own] ^= 1

    def matrix(codes, fold):
        trials = Trials(data._replace(codes=codes), folds, None, 0, 1, lambda: True)
        return trials.embedding(Space("unscaled", relevance=True), fold).matrix

    assert np.array_equal(matrix(data.codes, 0), matrix(altered, 0))
    assert not np.array_equal(matrix(data.codes, 1), matrix(altered, 1))


def test_as_good_means_behind_by_chance_and_by_little():
    def wrong_on(start, stop):
        return ~np.isin(np.arange(1000), np.arange(start, stop))

    hits = np.array([wrong_on(0, 100), wrong_on(50, 154), wrong_on(0, 104), wrong_on(100, 210)])
    assert as_good_as_best(hits).tolist() == [True, True, False, False]
