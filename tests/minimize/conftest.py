import pytest


@pytest.fixture(autouse=True)
def _work_in_hand_always_finishes(monkeypatch):
    """So that no result depends on the machine's speed."""
    monkeypatch.setattr("voronet.minimize.restarts.GRACE", float("inf"))
