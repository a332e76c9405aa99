import pytest

from voronet.builder import priority
from voronet.builder.bsp import partition


@pytest.fixture(params=["small", "large"])
def route(request, monkeypatch):
    """Small tables as they are built, and by the way of large ones: compiled, and triangulated."""
    if request.param == "large":
        monkeypatch.setattr(partition, "INTERPRETED_FACETS", dict.fromkeys(range(4), 0))
        monkeypatch.setattr(priority, "UNTRIANGULATED_POINTS", 0)


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(partition, "INTERPRETED_FACETS", dict.fromkeys(range(4), 0))
