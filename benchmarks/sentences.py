"""Sentence embeddings of the standard library's docstrings, each labelled with its module.

The text is that of the running Python, so the set differs a little between versions.
"""

import ast
import sys
import sysconfig
from collections import Counter
from pathlib import Path

import numpy as np

MODEL = "Xenova/all-MiniLM-L6-v2"
SMALLEST_CLASS = 20
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def embedded_docstrings() -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors (n, 384), on which Euclidean and cosine neighbours agree, and modules (n,)."""
    modules = _docstrings()
    sizes = Counter(modules.values())
    texts = sorted((text for text in modules if sizes[modules[text]] >= SMALLEST_CLASS), key=len)
    return _embed(texts), np.array([modules[text] for text in texts])


def _docstrings() -> dict[str, str]:
    """The first paragraph of each docstring, and the first module in which it occurs."""
    root, found = Path(sysconfig.get_path("stdlib")), {}
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        if parts[0] not in sys.stdlib_module_names or {"test", "tests", "idle_test"} & set(parts):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, DOCUMENTED) and (text := ast.get_docstring(node)):
                found.setdefault(" ".join(text.split("\n\n")[0].split()), parts[0])
    return found


def _embed(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer
    from tqdm import tqdm

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    encode = tokenizer.compile().encode
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = []
    for text in tqdm(texts, "Embedding", disable=None):
        ids = np.array([encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        vectors.append(mean / np.linalg.norm(mean))
    return np.array(vectors)
