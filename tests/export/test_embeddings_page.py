"""The manual's head for a sentence encoder, behind a bag of words that has the real one's shape."""

import re
import sys
from collections import defaultdict
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnx import helper, numpy_helper

PAGE = Path(__file__).parents[2] / "docs" / "embeddings.md"


class Tokenizer:
    """Numbers words from 1, and pads with 0."""

    def __init__(self):
        self.numbers = defaultdict(count(1).__next__)

    def compile(self):
        return self

    def encode_batch(self, texts):
        rows = ([self.numbers[word] for word in text.lower().split()] for text in texts)
        rows = (np.pad(ids, (0, 12 - len(ids))) for ids in rows)
        return [SimpleNamespace(ids=r, attention_mask=r.clip(max=1), type_ids=0 * r) for r in rows]


def bag_of_words():
    shape = ["batch_size", "sequence_length"]
    names = "input_ids", "attention_mask", "token_type_ids"
    graph = helper.make_graph(
        [helper.make_node("Gather", ["words", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, shape) for name in names],
        [helper.make_tensor_value_info("last_hidden_state", onnx.TensorProto.FLOAT, [*shape, 384])],
        [numpy_helper.from_array(np.eye(64, 384, dtype=np.float32), "words")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6)


def test_the_page_prints_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(bag_of_words(), "model.onnx")
    hub = SimpleNamespace(hf_hub_download=lambda _, file: Path(file).name)
    tokenizers = SimpleNamespace(Tokenizer=SimpleNamespace(from_file=lambda _: Tokenizer()))
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    monkeypatch.setitem(sys.modules, "tokenizers", tokenizers)
    script = "\n".join(re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf8"), re.S | re.M))
    found = {}
    exec(script, found)
    assert capsys.readouterr().out.strip() == re.search(r"print.*# (.*)", script)[1]
    assert np.allclose(found["probabilities"].sum(axis=1), [1, 1, 0])
    onnx.checker.check_model("intents.onnx", full_check=True)
