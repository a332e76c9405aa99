import pytest

from voronet.support.cancellation import Cancelled, cancel_when, checkpoint


def test_a_checkpoint_raises_only_when_due_and_only_inside_the_block():
    passed = []
    with pytest.raises(Cancelled), cancel_when(lambda: len(passed) == 2):
        for step in range(5):
            checkpoint()
            passed.append(step)
    checkpoint()
    assert passed == [0, 1]
