"""Each way of finding a determinant's sign agrees with fractions."""

import numpy as np
import pytest

from tests.tessellation.reference import rational_sign
from voronet.tessellation.delaunay import bigint, predicates
from voronet.tessellation.span import affine_span

KINDS = {
    "noise": lambda X: X,
    "bits": lambda X: np.sign(X),
    "decimals": lambda X: np.round(X) / 10 + 0.7,
    "on a sphere": lambda X: X / np.linalg.norm(X, axis=1, keepdims=True),
    "in a plane": lambda X: X - X.mean(axis=1, keepdims=True),
    "all magnitudes": lambda X: X * 10.0 ** np.round(30 * X[::-1]),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rank", [2, 3, 5])
def test_signs(kind, rank):
    rng = np.random.default_rng(rank)
    for m in [rank, rank + 1] * (3 if rank == 5 else 20):
        X, rows = KINDS[kind](rng.normal(size=(m + 1, rank))), np.arange(m + 1)
        true = rational_sign(X, rank)
        assert predicates.exact_sign(X, rows, m, rank) == true
        assert bigint.exact_sign(X, rows, m, rank) == true
        scale, work = 0.5 ** np.frexp(np.ptp(X))[1], np.zeros((rank + 3, 2 << rank))
        for estimate in (predicates.estimate, predicates.estimate_by_minors):
            determinant, error = estimate(X, scale, rank, rows, m, work)
            assert abs(determinant) <= error or np.sign(determinant) == true
            assert abs(determinant) > error or kind != "noise"


def test_the_lattice_unit_divides_every_value():
    assert predicates.lattice_unit(np.array([0, -12.0, 40])) == 4
    assert predicates.lattice_unit(np.array([1.7e9, 0.375])) == 0.125


def test_the_span_is_exact():
    line = np.arange(50.0)[:, None] * [1, 2, 0, 3]
    assert affine_span(line, 5).rank == 1
    line[-1, 1] = np.nextafter(line[-1, 1], 0)
    assert affine_span(line, 5).basis.tolist() == [0, 1, 49]
    assert affine_span(np.eye(7), 5) is None
