"""A scikit-learn forest as compact JSON, and that as an ONNX-ML tree ensemble."""

from collections import defaultdict
from typing import Any

import onnx
from onnx import TensorProto, helper

from nvr_plugin.detectors.cascade.forest import LEAF_STEPS, ForestFile

TOLERANCE = 0.5 / LEAF_STEPS + 1e-5  # the most that a probability differs from scikit-learn's


def as_json(forest: Any) -> ForestFile:
    """`forest` is a RandomForestClassifier fitted on bytes, with class 1 for people."""
    trees = [
        _preorder(each.tree_, forest.classes_.tolist().index(1)) for each in forest.estimators_
    ]
    return ForestFile(format_version=1, feature_count=forest.n_features_in_, trees=trees)


def _preorder(tree: Any, person: int) -> list[int]:
    lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
    # Features are whole numbers, so dropping a threshold's half changes no decision.
    splits = (tree.feature * 256 + tree.threshold.astype(int)).tolist()
    leaves = (-1 - (tree.value[:, 0, person] * LEAF_STEPS).round()).astype(int).tolist()
    codes, waiting = [], [0]
    while waiting:
        node = waiting.pop()
        if lefts[node] < 0:
            codes.append(leaves[node])
        else:
            codes.append(splits[node])
            waiting += rights[node], lefts[node]
    return codes


def as_onnx(forest: ForestFile) -> onnx.ModelProto:
    """Float features (rows, count) in, probabilities (rows, 1) out."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for number, tree in enumerate(forest.trees):
        rights = _right_children(tree)
        for node, code in enumerate(tree):
            feature, threshold = divmod(max(code, 0), 256)
            row = {
                "nodes_treeids": number,
                "nodes_nodeids": node,
                "nodes_modes": "LEAF" if code < 0 else "BRANCH_LEQ",
                "nodes_featureids": feature,
                "nodes_values": threshold + 0.5,
                "nodes_truenodeids": 0 if code < 0 else node + 1,
                "nodes_falsenodeids": rights.get(node, 0),
            }
            if code < 0:
                row |= {"target_treeids": number, "target_nodeids": node, "target_ids": 0}
                row["target_weights"] = (-1 - code) / LEAF_STEPS
            for name, value in row.items():
                columns[name].append(value)
    attributes: dict[str, Any] = {"n_targets": 1, "aggregate_function": "AVERAGE", **columns}
    ensemble = helper.make_node(
        "TreeEnsembleRegressor", ["features"], ["person"], domain="ai.onnx.ml", **attributes
    )
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", count])]
        for name, count in (("features", forest.feature_count), ("person", 1))
    ]
    return helper.make_model(
        helper.make_graph([ensemble], "forest", ends[0], ends[1]),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)],
        ir_version=8,  # onnx would write its newest, which older runtimes refuse
        model_version=forest.format_version,
    )


def _right_children(tree: list[int]) -> dict[int, int]:
    """In preorder, what follows a leaf is the right child of the last split that lacks one."""
    rights, waiting = {}, []
    for node, code in enumerate(tree):
        if code >= 0:
            waiting.append(node)
        elif waiting:
            rights[waiting.pop()] = node + 1
    return rights
