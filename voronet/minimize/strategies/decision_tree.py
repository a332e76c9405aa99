"""CART as a threshold network: a quick result for a search that is stopped before it has one."""

import numpy as np
from scipy import sparse

from voronet.core.network import Network
from voronet.minimize.problem import Problem
from voronet.minimize.state.frames import to_working
from voronet.support.arrays import LabelledRows

_FEATURES_A_SPLIT = 8


def tree_network(
    problem: Problem, table: LabelledRows, most_units: int | None = None, balanced: bool = False
) -> Network:
    """A plane for each split and a cell for each leaf. Without a budget, every leaf is pure."""
    from sklearn.tree import DecisionTreeClassifier

    rows = to_working(problem.scaling, table.rows)
    fitted = DecisionTreeClassifier(
        max_features=min(rows.shape[1], _FEATURES_A_SPLIT),
        max_leaf_nodes=None if most_units is None else max(2, most_units // 2 + 1),
        class_weight="balanced" if balanced else None,
        random_state=0,
    ).fit(rows, table.codes)
    tree = fitted.tree_
    splits = np.flatnonzero(tree.children_left >= 0)
    node_class = fitted.classes_[tree.value[:, 0].argmax(axis=1)]
    leaves = np.flatnonzero(tree.children_left < 0)
    default = int(np.bincount(node_class[leaves]).argmax())
    cells = leaves[node_class[leaves] != default]
    cells = cells[np.argsort(node_class[cells], kind="stable")]

    # A node's links are its parent's and one more. Parents are numbered before their children.
    paths: dict[int, list[tuple[int, int]]] = {0: []}
    for plane, node in enumerate(splits.tolist()):
        paths[tree.children_left[node]] = [*paths[node], (plane, -1)]
        paths[tree.children_right[node]] = [*paths[node], (plane, 1)]
    triples = [(cell, *link) for cell, leaf in enumerate(cells) for link in paths[leaf]]
    link_cells, link_planes, signs = np.array(triples, np.int64).reshape(-1, 3).T
    normals = np.zeros((len(splits), rows.shape[1]))
    normals[np.arange(len(splits)), tree.feature[splits]] = 1
    units = 1 / problem.scaling.linear(np.ones(rows.shape[1]))
    return Network(
        normals,
        -tree.threshold[splits] * units[tree.feature[splits]],
        sparse.csr_array((signs, (link_cells, link_planes)), shape=(len(cells), len(splits))),
        node_class[cells],
        default,
        origin=problem.scaling.shift,
        classes=problem.teacher.classes,
        feature_names=problem.teacher.feature_names,
        dtype=problem.teacher.dtype,
    )
