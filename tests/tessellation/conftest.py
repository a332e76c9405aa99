import pytest

from voronet.tessellation.delaunay import triangulation


@pytest.fixture(params=["as chosen", "interpreted", "compiled"])
def route(request, monkeypatch):
    """Each way to a triangulation: Qhull where it is certified, and the two ways of insertion."""
    if request.param != "as chosen":
        most = 10**9 if request.param == "interpreted" else 0
        monkeypatch.setattr(triangulation, "QHULL_POINTS", {})
        monkeypatch.setattr(triangulation, "INTERPRETED_POINTS", dict.fromkeys(range(6), most))
