from decimal import Decimal

import pandas as pd
import pytest

import voronet


@pytest.mark.parametrize("kind", [int, Decimal, str])
def test_large_whole_numbers_of_any_type_never_merge(kind):
    for table in (list, pd.DataFrame):
        with pytest.raises(ValueError, match="cannot tell some differently labelled rows apart"):
            voronet.compile(table([[kind(2**60)], [kind(2**60 + 1)]]), [0, 1])
        apart = table([[kind(2**60)], [kind(2**60 + 1025)]])
        assert voronet.compile(apart, [0, 1]).predict(apart).tolist() == [0, 1]
