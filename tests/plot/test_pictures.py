"""What is drawn is read back from the figure and compared with brute force."""

import subprocess
import sys
from io import BytesIO
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import voronet
import voronet.plot as plot
from tests.oracle import brute_force, run_network
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.core.integer_codebook import IntegerCodebook
from voronet.plot import geometry, style


def drawn(ax, name):
    (found,) = (each for each in ax.collections if each.get_gid() == name)
    return found


def painted(ax, n_classes, places):
    """The class whose tint was painted last at each place."""
    regions, codes = drawn(ax, "regions"), np.full(len(places), -1)
    for path, colour in zip(regions.get_paths(), regions.get_facecolor(), strict=True):
        code = abs(style.tinted(style.colours(n_classes)) - colour).sum(axis=1).argmin()
        codes[path.contains_points(places)] = code
    return codes


def anywhere(ax, n=500):
    return np.random.default_rng(0).uniform(*np.c_[ax.get_xlim(), ax.get_ylim()], size=(n, 2))


def sample(d, n=30):
    rng = np.random.default_rng(d)
    return rng.normal(size=(n, d)), np.arange(n) % 3


LATTICE = np.argwhere(np.ones((4, 4))).astype(float)
TABLES = {
    "scattered": sample(2),
    "lattice": (LATTICE, LATTICE.sum(axis=1).astype(int) % 3),
    "far away": (sample(2)[0] * 1e3 + [1.7e9, 0], sample(2)[1]),
    "tiny": (sample(2)[0] * 1e-30, sample(2)[1]),
    "on a line": (np.c_[np.arange(6.0), np.zeros(6)], np.arange(6) % 3),
    "one class": (LATTICE, np.zeros(16, int)),
}


@pytest.mark.parametrize("as_network", [False, True])
@pytest.mark.parametrize("name", TABLES)
def test_regions_and_boundary_are_the_nearest_neighbour_s(name, as_network):
    X, y = TABLES[name]
    model = voronet.compile(X, y)
    (ax,) = plot.regions(model.network if as_network else model, X, y, planes=True).axes
    places = anywhere(ax)
    assert np.array_equal(painted(ax, len(model.classes), places), brute_force(X, y, places))
    # Short steps cross the drawn boundary just where the label changes.
    size = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    a = (places - places[0]) / size
    b = a + (a.mean(axis=0) - a) / 30
    ends = (np.reshape(drawn(ax, "boundary").get_segments(), (-1, 2, 2)) - places[0]) / size
    p, q = ends[:, :1], ends[:, 1:]

    def side(u, v, w):
        return (v - u)[..., 0] * (w - u)[..., 1] > (v - u)[..., 1] * (w - u)[..., 0]

    crossed = ((side(p, q, a) != side(p, q, b)) & (side(a, b, p) != side(a, b, q))).any(axis=0)
    changed = brute_force(X, y, places) != brute_force(X, y, places[0] + b * size)
    assert np.sum(changed & ~crossed) <= 1 and np.mean(crossed & ~changed) < 0.02


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"metric": "cosine"}])
def test_a_slice_holds_the_other_features_where_it_says(options):
    X, y = sample(4)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = voronet.compile(frame, y, **options)
    (ax,) = plot.regions(model, frame, y, features=["d", 1], at=X[3]).axes
    places, rows = anywhere(ax), np.tile(X[3], (500, 1))
    rows[:, [3, 1]] = places
    assert np.array_equal(painted(ax, 3, places), model.predict(rows))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("d", "b") and "2 other features" in ax.get_title()


def test_wide_rows_are_sliced_so_that_the_classes_show():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = (rng.normal(size=(90, 20)) + 2 * rng.normal(size=(3, 20))[y]) * rng.uniform(1, 99, 20)
    (ax,) = plot.regions(voronet.compile(X, y, scale=True), X, y).axes
    for code, marks in enumerate(ax.collections[-3:]):
        assert (painted(ax, 3, marks.get_offsets()) == code).all()
    plot.regions(voronet.compile(X[:1], y[:1]))
    plot.regions(voronet.Network(X[:2], [0, 1], [[1, 1]], [0], 1))


def test_one_feature():
    (ax,) = plot.regions(voronet.compile([[0], [2], [6]], [0, 1, 0])).axes
    assert {round(s[0, 0], 6) for s in drawn(ax, "boundary").get_segments()} == {1, 4}


def test_overlapping_cells_and_a_network_without_rows():
    net = voronet.Network([[1, 0], [0, 1], [1, 1]], [1, -2, 0.5], [[1, 1, 0], [0, 0, 1]], [2, 0], 1)
    (ax,) = plot.regions(net).axes
    assert np.array_equal(painted(ax, 3, anywhere(ax)), run_network(net, anywhere(ax)))
    for (start, end), weights, bias in zip(
        drawn(ax, "plane").get_segments(), net.weights, net.bias, strict=True
    ):
        assert np.allclose([start @ weights, end @ weights], -bias)


def test_compare_counts_the_planes():
    X = [[0, 0], [0, 2], [3, 0.5], [3, 3]]
    exact = voronet.compile(X, [0, 0, 1, 1])
    figure = plot.compare(exact, voronet.Network([[1, 0]], [-1.5], [[1]], [1], 0), X, [0, 0, 1, 5])
    assert [ax.get_title() for ax in figure.axes] == ["4 base points, 3 planes", "1 plane, 1 cell"]


def test_wiring_has_every_link():
    net = voronet.compile(*sample(2, 8)).network
    (ax,) = plot.wiring(net).axes
    counts = [len(drawn(ax, name).get_segments()) for name in ("on", "off", "classes")]
    assert counts == [(net.links > 0).sum(), (net.links < 0).sum(), net.n_cells]
    plot.wiring(voronet.compile([[0]], [1])).savefig(BytesIO())


def test_frontier():
    points = [SimpleNamespace(planes=n, accuracy=a) for n, a in [(90, 0.75), (3, 0.5)]]
    (ax,) = plot.frontier(points, size="planes").axes
    assert ax.lines[-1].get_xydata().tolist() == [[3, 50], [90, 75]]


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_u_matrix(topology):
    X, y = sample(3)
    som = voronet.SOM((3, 5), topology=topology, passes=2)
    assert len(plot.u_matrix(som.fit(X)).axes[0].collections) == 1
    tiles, *marks = plot.u_matrix(som.fit(X, y)).axes[0].collections
    assert np.array_equal(tiles.get_array(), som.u_matrix().ravel())
    assert sum(len(each.get_offsets()) for each in marks) == 15 - len(som.dropped_units_)


@pytest.mark.parametrize(
    "draw", [plot.regions, plot.wiring, lambda model: plot.compare(model, model)]
)
def test_users_text_stays_text(draw):
    frame = pd.DataFrame(np.eye(3)[:, :2], columns=[r"$\nope$", "<b>&"])
    figure, file = draw(voronet.compile(frame, ["$5 to $9", "_low", "a\x01b"])), BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    texts = set(ElementTree.fromstring(file.getvalue()).itertext())
    assert {r"$\nope$", "<b>&", "$5 to $9", "_low", r"a\x01b"} <= texts


def test_refusals():
    model = voronet.compile(*sample(3))
    wide = voronet.Network(np.ones((401, 3)), np.zeros(401), np.ones((1, 401)), [0], 1)
    for call, message in [
        (lambda: plot.regions(model, features=[0, 0]), "two different"),
        (lambda: plot.regions(model, features=[0, 3]), "3 is neither"),
        (lambda: plot.regions(model, y=[1]), "needs its rows"),
        (lambda: plot.compare(model, wide), "same classes"),
        (lambda: plot.wiring(wide), "minimise"),
        (lambda: plot.frontier([]), "no points"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_without_matplotlib():
    code = "import sys; sys.modules['matplotlib'] = None; import voronet.plot"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "'plot' extra" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"n_neighbors": 5, "weights": "distance"}, None),
        ({"n_neighbors": 1, "metric": "manhattan"}, None),
        ({"n_neighbors": 3}, 0.5),
    ],
)
def test_regions_without_polygons_are_painted_pixel_by_pixel(options, limit, monkeypatch):
    monkeypatch.setattr(geometry, "_MOST_PIXELS", 120)
    X, y = sample(2)
    outliers = {"max_distance": limit, "outlier_label": "far"} if limit else {}
    (ax,) = plot.regions(voronet.compile(X, y, **options, **outliers), X * [1, 2]).axes
    (image,) = ax.images
    left, right, bottom, top = image.get_extent()
    assert (ax.get_xlim(), ax.get_ylim(), image.origin) == ((left, right), (bottom, top), "lower")
    pixel = np.array([right - left, top - bottom]) / 120
    places = [left, bottom] + (np.argwhere(np.ones((120, 120)))[:, ::-1] + 0.5) * pixel
    peer = KNeighborsClassifier(**options).fit(X, y)

    def codes(rows):
        return np.where(peer.kneighbors(rows)[0][:, 0] > (limit or np.inf), 3, peer.predict(rows))

    tints = np.r_[style.tinted(style.colours(3)), np.ones((1, 4))]
    assert np.allclose(image.get_array().reshape(-1, 4), tints[codes(places)])
    start, end = np.swapaxes(drawn(ax, "boundary").get_segments(), 0, 1)
    aside = ((end - start) / pixel)[:, ::-1] * pixel / 2
    assert (codes((start + end) / 2 + aside) != codes((start + end) / 2 - aside)).all()
    assert ("far" in [text.get_text() for text in ax.get_legend().get_texts()]) == bool(limit)


def test_an_integer_model_is_painted_by_its_own_arithmetic(monkeypatch):
    monkeypatch.setattr(geometry, "_MOST_PIXELS", 120)
    book = IntegerCodebook(np.array([[-1], [1]]), 2, np.arange(2), np.arange(2), half_step=2)
    (ax,) = plot.regions(voronet.Model(book)).axes
    # Rows are rounded, and 0 is a tie, which the first class wins.
    assert np.array(drawn(ax, "boundary").get_segments())[..., 0] == pytest.approx(0.5, abs=0.05)


def test_raw_columns_are_refused_with_a_way_that_works():
    stage = InputStage([Numeric(0), Categorical.ordinal(1, ["a", "b"], 0, 0)], 2)
    table = [[0, "a"], [1, "b"]]
    model = voronet.compile(stage.transform(table), [0, 1]).with_inputs(stage)
    with pytest.raises(ValueError, match=r"model\.inner, model\.inputs\.transform"):
        plot.regions(model, table)
    assert plot.regions(model.inner, model.inputs.transform(table)).axes[0].get_ylabel() == "x1=b"
    plot.wiring(model)


def test_confusion(monkeypatch):
    truth, answers = np.array([[0, 1, 1, 1, 1, 2], [0, 1, 1, 1, 2, 2]])
    score = SimpleNamespace(labels=["a", "$b$", "c"], truth=truth, answers=answers)
    ax = plot.confusion(score).axes[0]
    assert ax.images[0].get_array().tolist() == [[100, 0, 0], [0, 75, 25], [0, 0, 100]]
    assert {text.get_position(): text.get_text() for text in ax.texts}[2, 1] == "1"
    monkeypatch.setattr("voronet.plot.charts._MOST_CLASSES", 2)
    ax = plot.confusion(score).axes[0]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["$b$", "c"]
    assert ax.get_title() == "83.3% of 6 rows right\nthe 2 most confused of 3 labels"
