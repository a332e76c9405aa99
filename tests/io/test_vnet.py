import io
import json
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import voronet
from tests.oracle import run_network
from tests.tables import hard_table, random_network
from voronet.search import planner


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()}
    entries[name] = change(entries[name])
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in entries.items():
            archive.writestr(each, content)


@pytest.fixture
def saved(tmp_path):
    X, y, _ = hard_table("noise", 4, n=30)
    voronet.compile(X, y, scale=True).save(tmp_path / "m.vnet")
    return tmp_path / "m.vnet"


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"metric": "cosine"}])
@pytest.mark.parametrize("d", [2, 40])
def test_a_model_comes_back_whole_with_its_index(tmp_path, monkeypatch, d, options):
    X, _, Q = hard_table("noise", d, n=5000)
    model = voronet.compile(X, np.array(list("abcd"))[np.arange(5000) % 4], **options)
    model.save(tmp_path / "a.vnet")
    monkeypatch.delattr(planner, "make_plan")
    loaded = voronet.load(tmp_path / "a.vnet").prepare()
    assert np.array_equal(loaded.predict(Q), model.predict(Q))
    assert loaded.summary() == model.summary()
    loaded.save(tmp_path / "b.vnet")
    assert (tmp_path / "a.vnet").read_bytes() == (tmp_path / "b.vnet").read_bytes()


@pytest.mark.parametrize("seed", range(6))
def test_a_network_comes_back_whole(tmp_path, seed):
    network = random_network(seed)
    voronet.convert(network).save(tmp_path / "m.vnet")
    Q = np.random.default_rng(0).normal(size=(99, network.n_features))
    assert np.array_equal(voronet.load(tmp_path / "m.vnet").predict(Q), run_network(network, Q))


def test_a_cut_or_altered_file_is_refused_or_unharmed(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    Q = rng.normal(size=(50, 4))
    expected, refused = voronet.load(saved).predict(Q), 0
    for at in range(0, len(whole), 3):
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :]
        saved.write_bytes(flipped if at % 30 else whole[:at])
        try:
            model = voronet.load(saved)
        except ValueError as error:
            refused += "m.vnet: damaged" in str(error)
        else:
            assert np.array_equal(model.predict(Q), expected)
    assert refused > len(whole) // 6


def test_a_newer_file_asks_for_an_upgrade(saved):
    rewrite(saved, "model.json", lambda text: json.dumps({**json.loads(text), "version": 99}))
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        voronet.load(saved)


def test_a_pickle_is_never_opened(saved):
    content = io.BytesIO()
    np.save(content, np.array([{}], dtype=object))
    rewrite(saved, "classes.npy", lambda _: content.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        voronet.load(saved)


def test_an_array_that_claims_terabytes_is_refused(saved):
    content = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 1000)}
    np.lib.format.write_array_header_1_0(content, header)
    rewrite(saved, "points.npy", lambda _: content.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        voronet.load(saved)


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
@pytest.mark.parametrize("method", ["save", "to_onnx"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_leaves_the_old_file_whole(saved, method, killed):
    script = f"""if True:
        import resource, signal, numpy, voronet
        model = voronet.compile(numpy.random.rand(900, 9), range(900))
        model.to_onnx()
        signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))
        model.{method}("m.vnet")
    """
    before = saved.read_bytes()
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(command, cwd=saved.parent, capture_output=True, text=True)
    assert saved.read_bytes() == before
    if killed:
        assert done.returncode == -signal.SIGXFSZ
    else:
        assert "File too large: 'm.vnet'" in done.stderr
        assert list(saved.parent.iterdir()) == [saved]
