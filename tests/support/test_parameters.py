"""Each check takes its whole range, and names the parameter and value that it refuses."""

import re
from functools import partial

import numpy as np
import pytest

from voronet.support import parameters

CHECKS = [
    (partial(parameters.require_choice, choices={"a": 1, "b": 2}), ["a", "b"], ["c", ["a"]]),
    (parameters.require_count, [1, np.uint8(200), 10**400], [0, 1.0]),
    (partial(parameters.require_count, least=0), [0], [-1]),
    (partial(parameters.require_positive, most=2), [1e-300, np.float32(2)], [0, 2.1]),
    (partial(parameters.require_non_negative, most=1), [0, 1.0], [-1e-9, 1.1]),
    (parameters.require_non_negative, [0, np.inf], [-1]),
]


@pytest.mark.parametrize(("check", "good", "bad"), CHECKS)
def test_the_range_is_taken_and_the_rest_refused(check, good, bad):
    for value in good:
        check("size", value)
    for value in [*bad, None, True, np.nan, "1"]:
        with pytest.raises(ValueError, match=f"^size must be .*, not {re.escape(repr(value))}$"):
            check("size", value)
