"""A table as users have it: text, booleans, missing cells and a column of no use."""

import numpy as np
import pandas as pd

import voronet
from voronet.core.embedding import Embedding
from voronet.core.inputs import Categorical, InputStage, Normalisation, Numeric


def customers(n, seed, strangers=False):
    """Rows and labels. With `strangers`, some categories occur that no other table has."""
    rng = np.random.default_rng(seed)

    def pick(values, stranger):
        shares = np.array([*(8, 6, 3, 1, 1)[: len(values)], 3 if strangers else 0])
        return rng.choice(np.array([*values, stranger], dtype=object), n, p=shares / shares.sum())

    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(45, 12, n)),
            "income": rng.normal(5, 2, n),
            "plan": pick(["pro", "basic", "plus"], "free"),
            "city": pick(["Oslo", "007", np.nan, "Köln", "San José"], "Rome"),
            "rooms": pick([2, 10, 1, 7], 3).astype(int),
            "member": rng.random(n) < 0.4,
            "note": [f"note {row}" for row in range(n)],
        }
    )
    score = frame.income + 2 * (frame.plan == "pro") - 2 * (frame.city == "Oslo")
    return frame, np.array(["leaves", "stays", "upgrades"])[np.digitize(score, [4, 6.5])]


def every_part(text=True, norm=None):
    """A stage with each kind of part, and raw rows for it; the last three can have no class."""
    parts = [
        Numeric(0, fill=2.5, replaced=[(-1, 0.25)]),
        Numeric(1),
        Categorical.indicator(0),
        Categorical.one_hot(2, [7, -2, 0.5, 3, 1e9], missing=True),
        Categorical.ordinal(3, [False, True], missing=-1, unknown=np.nan),
    ]
    choices = [
        [1.5, -1, 4, np.nan],
        [0, 1, 2.25],
        [7, -2, 0.5, 3, 1e9, -5, 4, np.nan],
        [0, 1, np.nan],
    ]
    names = ["label", "income (€)", "income", "1"]
    if text:
        words = ["a b", "a-b", "007", "*/ ??/", "東京", "Köln"]
        parts += [Categorical.one_hot(4, words), Categorical.ordinal(4, ["z", "007"], 3, -1)]
        choices.append([*words, "z", "new", "", "NA"])
        names.append("city")
    width = sum(part.width for part in parts)
    rng = np.random.default_rng(0)
    scaling = Embedding(rng.normal(size=width), rng.normal(size=width))
    mixing = Embedding(None, rng.normal(size=(width, 5)), rng.normal(size=5))
    steps = (
        [Normalisation(Embedding(), norm, 3, 9), Normalisation(scaling, norm, 0, width)]
        if norm
        else []
    )
    steps += [Normalisation(mixing, norm, 1, 4)] if norm else []
    rows = np.array([rng.choice(np.array(each, dtype=object), 200) for each in choices]).T
    rows[:, 1] += rng.normal(size=200).astype("float32")
    rows[-3, 1] = np.nan
    rows[-2, 0] = np.inf
    rows[-1, 3] = 2
    return InputStage(parts, len(names), names, ["NA"], steps), rows


def model_of(stage, rows, dtype="float64", **options):
    """A model whose base points are the first of `rows`, with labels at random."""
    features = stage.transform(rows[:60]).astype(dtype)
    labels = np.random.default_rng(1).choice(list("abc"), 60)
    return voronet.compile(features, labels, **options).with_inputs(stage)
