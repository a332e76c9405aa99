"""A table as users have it: text, booleans, missing cells and a column of no use."""

import numpy as np
import pandas as pd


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
