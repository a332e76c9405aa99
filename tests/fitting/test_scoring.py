import json

import numpy as np
from sklearn.metrics import confusion_matrix, recall_score

from voronet.fitting.scoring import Score


def test_the_figures_are_scikit_learns():
    truth, answers = np.random.default_rng(0).choice(["a", "b", "c"], (2, 100))
    score = Score.of(truth, answers, np.array(["a", "b", "c"]))
    assert np.array_equal(score.confusion(), confusion_matrix(truth, answers))
    assert np.allclose(score.recall, recall_score(truth, answers, average=None))
    assert score.majority == max(np.mean(truth == label) for label in "abc")


def test_labels_that_the_model_lacks_are_listed_and_wrong():
    answers = np.array([1, "unknown", 1], object)
    score = Score.of(np.array([1, 1, 7]), answers, np.array([1, 2]))
    stated = json.loads(json.dumps(score.as_dict(), allow_nan=False))
    assert stated["correct"] == 1
    assert [entry["label"] for entry in stated["classes"]] == [1, 2, "7", "unknown"]
    assert [entry["recall"] for entry in stated["classes"]] == [0.5, None, 0, None]


def test_of_many_classes_the_worst_are_printed_and_text_stays_text():
    classes = np.array([f"\x1b[{k:02}" for k in range(30)])
    lines = str(Score.of(classes, np.append(classes[:-1], classes[0]), classes)).splitlines()
    assert lines[2].split() == [r"\x1b[29", "1", "0.0%", r"\x1b[00"]
    assert lines[-1] == "and 18 with no lower recall"
