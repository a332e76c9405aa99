import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voronet
from tests.export.c_build import C99, SANITIZED, WARNINGS, call, needs_gcc
from voronet.core.vote import Vote
from voronet.export.c import header, network_header

pytestmark = needs_gcc
TEXTS = ['"; exit(1); "', "*/ x /*", "??/", "a\\", "é7", "line\nbreak", "$p ${p} %s", "😀", " "]
ARM = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]


def kinds_of_model():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 10)), np.arange(1200) % 5
    X32, few = X.astype("float32"), slice(40)
    links = rng.choice([-1, 1], (20, 40)) * (rng.random((20, 40)) < 0.2)
    sources = {
        "floats": voronet.Codebook(X32[few], y[few]),
        "doubles": voronet.Codebook(X[:600, :2], y[:600]),
        "bytes": voronet.Codebook(np.round(20 * X32) + 1000, y),
        "scaled": voronet.Codebook(np.round(900 * X32), y, matrix=1 + X[0] ** 2, shift=X[1]),
        "cosine": voronet.Codebook(X32[few], y[few], metric="cosine"),
        "mapped": voronet.Codebook(X32[few], y[few], matrix=X[:10], shift=X[0], offset=X[1]),
        "network": voronet.Network(X[few], X[few, 0], links, np.arange(20) // 4, 1),
    }
    vote = Vote(5, "distance", max_distance=900)
    sources["vote"] = voronet.Codebook(np.round(20 * X32), y, vote=vote)
    sources["narrow"] = replace(sources["network"], weights=X32[few], origin=X[0], dtype="float32")
    models = {name: voronet.Model(source) for name, source in sources.items()}
    for name, rows in {"condensed": X32[:300, :2], "condensed64": X[:30, :1]}.items():
        models[name] = voronet.compile(rows, 1 * (abs(rows[:, 0]) > 1), scale=True)
    return models


MODELS = kinds_of_model()


def run(folder, statements, compiler=(*C99, *SANITIZED)):
    includes = "".join(f'#include "{path.name}"\n' * 2 for path in sorted(folder.glob("*.h")))
    (folder / "main.c").write_text(
        f"#include <stdio.h>\n{includes}int main(void) {{{statements}}}\n"
    )
    call(*compiler, "main.c", "-o", "main", cwd=folder)
    return call(folder / "main").decode()


def test_labels_and_names_stay_text(tmp_path):
    n = len(TEXTS)
    model = voronet.Model(voronet.Codebook(np.eye(n), TEXTS, feature_names=TEXTS))
    assert model.to_c(tmp_path / "m.h").text == (tmp_path / "m.h").read_text("ascii")
    loop = "for (int i = -1; i <= model_CLASSES; i++)"
    loop += 'printf("%s|%s|", model_label(i), model_feature(i));'
    printed = run(tmp_path, loop).split("|")[:-1]
    assert printed[::2] == ["", *sorted(TEXTS), ""] and printed[1::2] == ["", *TEXTS, ""]


def test_the_manuals_c(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "c.md").read_text(encoding="utf8")
    python, source = (re.search(f"```{name}\n(.*?)```", page, re.S)[1] for name in ("python", "c"))
    monkeypatch.chdir(tmp_path)
    exec(python, {})
    (tmp_path / "main.c").write_text(source)
    call(*C99, *SANITIZED, "main.c", "-o", "main")
    assert call(tmp_path / "main").decode().strip() == re.search(r"puts.*/\* (.*) \*/", source)[1]


def test_labels_of_other_types(tmp_path):
    kinds = [
        ([-(2**63), 2**63 - 1], "%lld", "-9223372036854775808 9223372036854775807"),
        ([False, True], "%lld", "0 1"),
        ([0.1, 2.0], "%s", "0.1 2.0"),
        (np.array([1, 2**64 - 1], "uint64"), "%s", "1 18446744073709551615"),
        ([b"a", "é".encode()], "%s", "a é"),
    ]
    statements = ""
    for i, (y, form, _) in enumerate(kinds):
        voronet.compile([[0], [1]], y).to_c(tmp_path / f"m{i}.h", prefix=f"m{i}")
        label = f"{'(long long)' * (form == '%lld')}m{i}_label"
        statements += f'printf("{form} {form}\\n", {label}(0), {label}(1));'
    printed = run(tmp_path, statements + "return m1_label(-1) != INT64_MIN;")
    assert printed.splitlines() == [text for *_, text in kinds]


def test_a_summary_cannot_end_the_comment(tmp_path):
    model = MODELS["network"]
    summary = replace(model.summary(), keeps="*/ é ??/\n#error")
    (tmp_path / "m.h").write_text(
        network_header(model.network, model.dtype, "m", summary).text, "ascii"
    )
    assert run(tmp_path, 'printf("%d", m_FEATURES);') == "10"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_literals_are_exact(tmp_path, dtype):
    values = np.frombuffer(np.random.default_rng(0).bytes(8000), dtype)
    limits = np.finfo(dtype)
    values = np.append(values[np.isfinite(values)], [limits.max, limits.smallest_subnormal])
    network = voronet.Network([values[:1000], values[-1000:]], [0, 0], [[1, 1]], [0], 1)
    voronet.convert(network).to_c(tmp_path / "m.h")
    printed = run(
        tmp_path, 'for (int i = 0; i < 2000; i++) printf("%a ", (double)model_weights[i]);'
    )
    assert list(map(float.fromhex, printed.split())) == network.weights.ravel().tolist()


@pytest.mark.parametrize("compiler", [C99, ["g++", "-x", "c++", "-std=c++11", *WARNINGS]])
def test_every_kind_of_header_in_one_file(tmp_path, compiler):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    row, statements = np.arange(10) / 4 - 1, ""
    for name, model in MODELS.items():
        model.to_c(tmp_path / f"{name}.h", prefix=name)
        statements += f"{{ {name}_input x[] = {{{str(row.tolist())[1:-1]}}};"
        statements += f'printf("%d", {name}_predict(x)); }}'
    expected = [model.predict([row[: model.n_features]])[0] for model in MODELS.values()]
    assert list(map(int, run(tmp_path, statements, [*compiler, "-O2"]))) == expected


def test_what_would_give_wrong_answers_does_not_build(tmp_path):
    MODELS["floats"].to_c(tmp_path / "a.h")
    with pytest.raises(AssertionError, match="without -ffast-math"):
        run(tmp_path, "", [*C99, "-Ofast"])
    MODELS["cosine"].to_c(tmp_path / "b.h")
    with pytest.raises(AssertionError, match=r"redefinition of .model_predict"):
        run(tmp_path, "")


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ("-fsingle-precision-constant", "without_fsingle_precision_constant"),
        ("-ffast-math -fno-finite-math-only", "add -fno-unsafe-math-optimizations"),
        ("-funsafe-math-optimizations", "add -fno-unsafe-math-optimizations"),
        # As a compiler that does not say so in a macro.
        ("-funsafe-math-optimizations -U__ASSOCIATIVE_MATH__ -U__RECIPROCAL_MATH__", "add -fno-un"),
    ],
)
def test_unsafe_options_are_stopped_with_their_cure(tmp_path, flags, cure):
    MODELS["doubles"].to_c(tmp_path / "a.h")
    statements = "double x[2]; return fread(x, 8, 2, stdin) ? model_predict(x) : 0;"
    with pytest.raises(AssertionError, match=cure):
        run(tmp_path, statements, ["gcc", "-O2", *flags.split()])


def test_single_constants_stop_only_the_functions_that_need_double(tmp_path):
    MODELS["cosine"].to_c(tmp_path / "a.h")
    compiler = ["gcc", "-fsingle-precision-constant"]
    row = "float x[10] = {1};"
    assert run(tmp_path, row + 'printf("%d", model_predict(x) >= 0);', compiler) == "1"
    with pytest.raises(AssertionError, match="without_fsingle_precision_constant"):
        run(tmp_path, row + "double d[5]; model_class_distances(x, d);", compiler)


def test_the_cure_builds_and_floats_need_no_double_constants(tmp_path):
    model = MODELS["condensed"]
    model.to_c(tmp_path / "a.h")
    flags = ["-ffast-math", "-fno-finite-math-only", "-fno-unsafe-math-optimizations"]
    statements = 'float x[] = {2, 0}; printf("%d", model_predict(x));'
    assert run(tmp_path, statements, [*C99, "-O2", "-fsingle-precision-constant", *flags]) == "1"


@pytest.mark.skipif(sys.platform != "linux", reason="sizes are read from ELF files")
@pytest.mark.parametrize("compiler", [["gcc"], ARM], ids=["host", "cortex-m4"])
@pytest.mark.parametrize("name", MODELS)
def test_the_reported_stack_is_a_close_bound_and_no_library_is_called(tmp_path, name, compiler):
    if not shutil.which(compiler[0]):
        pytest.skip(f"{compiler[0]} is not installed")
    made = MODELS[name].to_c()
    entry = "int32_t entry(const model_input *x) { return model_predict(x); }\n"
    (tmp_path / "m.c").write_text(made.text + entry)
    flags = ["-Os", "-ffreestanding", "-fno-asynchronous-unwind-tables", "-fstack-usage"]
    if b"x86_64" in call(*compiler, "-dumpmachine"):
        flags.append("-mno-red-zone")  # or a leaf's stack is not counted
    call(*compiler, *C99[1:], *flags, "-fno-stack-protector", "-c", "m.c", cwd=tmp_path)
    data, bss = map(int, call("size", tmp_path / "m.o").splitlines()[1].split()[1:3])
    stack = sum(map(int, re.findall(r"\t(\d+)\t", (tmp_path / "m.su").read_text())))
    assert data == bss == 0
    assert 0 <= made.ram_bytes - stack <= 256
    # Only doubles on a single-precision unit call anything: the compiler's own arithmetic.
    called = call("nm", "-u", tmp_path / "m.o").split()[1::2]
    assert all(symbol.startswith(b"__aeabi_") for symbol in called)
    assert not called or name in ("doubles", "condensed64", "mapped", "network")


@pytest.mark.parametrize("prefix", ["", "1st", "_m", "my-model", "é", "m\n", "m;int x", None])
def test_a_bad_prefix_is_named(tmp_path, prefix):
    with pytest.raises(ValueError, match="prefix must be"):
        MODELS["floats"].to_c(tmp_path / "m.h", prefix=prefix)
    assert not list(tmp_path.iterdir())


def test_a_label_that_c_would_cut_short_is_refused():
    with pytest.raises(ValueError, match="NUL"):
        voronet.compile([[0], [1]], ["a\0b", "a\0c"]).to_c()


@pytest.mark.parametrize("name", ["bytes", "network"])
def test_too_large_a_model_is_refused_with_the_cure(monkeypatch, name):
    monkeypatch.setattr(header, "MOST_NUMBERS", 500)
    with pytest.raises(ValueError, match=r"up to 500 numbers.*prototypes"):
        MODELS[name].to_c()
