import numpy as np
import pytest

import voronet
from tests.oracle import run_network
from tests.tables import random_network


@pytest.mark.parametrize("seed", range(12))
def test_numpy_and_the_kernel_run_a_network_as_its_arrays_say(seed):
    network = random_network(seed)
    Q = np.random.default_rng(seed).integers(-4, 5, (150, network.n_features)).astype(float)
    model, expected = voronet.convert(network), run_network(network, Q)
    assert np.array_equal(model.predict(Q), expected)
    assert np.array_equal(model.prepare().predict(Q), expected)
    Q[70, 0] = np.inf
    with pytest.raises(ValueError, match="row 70, column 0"):
        model.predict(Q)
