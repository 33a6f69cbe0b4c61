"""Detection by appearance as one ONNX file, which Frigate's own `onnx` detector takes for a YOLO.

The graph does what `StillDetector` does: the finder at each scale, then the judge on the best
proposals. It is put together from a model's files, so it needs no checkpoint and no PyTorch.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, compose, helper, numpy_helper

from nvr_plugin.detectors.grid import geometry, scoring
from nvr_plugin.detectors.grid.files import SHIPPED, Part, checked_file, read_calibration
from nvr_plugin.detectors.grid.model import AGREED_IOU, AGREED_LOGIT, FINDER_SHARE, LIMITS
from nvr_plugin.detectors.grid.stills import EFFORT
from nvr_plugin.files import write_atomically
from nvr_plugin.vision.background import NEUTRAL
from nvr_plugin.vision.lens import Perspective
from nvr_plugin.vision.regions import full_sweep

SIDE_PX = 320
ROWS = 32  # proposals that are judged, and columns of the output

_GREY_OF_RGB = (0.299, 0.587, 0.114)


class _Graph:
    """Collects nodes. Values go by name, and any other input becomes a constant."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.weights = folder, read_calibration(folder, "perspective").boxes
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.opsets: dict[str, int] = {}
        self.ir_version = 0

    def __call__(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def columns(self, table: str, start: int, end: int) -> str:
        return self("Slice", table, [start], [end], [1])

    def network(self, part: Part, planes: str) -> str:
        """A row of five numbers for each box that the network gives."""
        model = onnx.load(checked_file(self._folder, part, int8=True))
        self.opsets |= {each.domain: each.version for each in model.opset_import}
        self.ir_version = model.ir_version
        graph = compose.add_prefix_graph(model.graph, f"{part}{len(self.nodes)}.")
        if graph.input[0].type.tensor_type.elem_type == TensorProto.UINT8:
            levels = self("QuantizeLinear", planes, 1.0, np.uint8(NEUTRAL))
            planes = self("Transpose", levels, perm=(0, 2, 3, 1))
        self.nodes += [helper.make_node("Identity", [planes], [graph.input[0].name]), *graph.node]
        self.constants += graph.initializer
        return self("Reshape", self("Transpose", graph.output[0].name, perm=(0, 2, 3, 1)), [-1, 5])

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype({"f": np.float32, "i": np.int64, "u": np.uint8}[array.dtype.kind])
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def export_for_frigate(target: Path, model: Path | None = None) -> None:
    """In: RGB from 0 to 1, [1, 3, 320, 320]. Out: centre, size and score, [1, 5, 32]."""
    graph = _Graph(model or SHIPPED["perspective"])
    weights = 255 * np.reshape(_GREY_OF_RGB, (1, 3, 1, 1))
    grey = graph("Conv", "images", weights, [-float(NEUTRAL)])
    cells = graph("Concat", *(_scan(graph, grey, side) for side in _sides()), axis=0)
    proposals = _best(graph, cells, scoring.SAME_PROPOSAL_IOU, EFFORT.least_logit)
    # A batch may not be empty, so the first cell always goes along, and is dropped afterwards.
    judged = _judge(graph, grey, graph("Concat", graph("Gather", cells, [0]), proposals, axis=0))
    people = _best(graph, graph("Slice", judged, [1], [ROWS + 1]), scoring.SAME_PERSON_IOU, 0.0)
    table = _without_parts(
        graph, graph("Slice", graph("Pad", people, [0, 0, ROWS, 0]), [0], [ROWS])
    )
    output = graph("Reshape", graph("Transpose", table), [1, 5, ROWS])
    whole = helper.make_graph(
        [*graph.nodes, helper.make_node("Identity", [output], ["output0"])],
        "people",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, (1, 3, SIDE_PX, SIDE_PX))],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, (1, 5, ROWS))],
        graph.constants,
    )
    opsets = [helper.make_opsetid(*each) for each in graph.opsets.items()]
    result = helper.make_model(whole, opset_imports=opsets, ir_version=graph.ir_version)
    helper.set_model_props(result, {"format_version": "1", "names": "{0: 'person'}"})
    write_atomically(target, result.SerializeToString())


def is_export(path: Path) -> bool:
    try:
        return onnx.load(path, "protobuf", load_external_data=False).graph.name == "people"
    except DecodeError:
        return False


def _sides() -> Iterable[int]:
    """The size of the picture at each scale."""
    step, untiled = geometry.SIDE_STEP_PX, replace(LIMITS, tile_px=4 * SIDE_PX)
    for region in full_sweep((SIDE_PX, SIDE_PX), Perspective(SIDE_PX), untiled):
        yield max(1, round(SIDE_PX * region.scale / step)) * step


def _with_no_difference(graph: _Graph, grey: str) -> str:
    return graph("Pad", grey, [0, 0, 0, 0, 0, 1, 0, 0])


def _scan(graph: _Graph, grey: str, side: int) -> str:
    """A row of centre, size and logit for each of the finder's cells."""
    zoom, count = SIDE_PX / side, side // geometry.CELL_PX
    if (pool := 2 ** max(0, math.floor(math.log2(zoom) + 0.25))) > 1:
        grey = graph("AveragePool", grey, kernel_shape=(pool, pool), strides=(pool, pool))
    resized = graph("Resize", grey, "", "", [1, 1, side, side], mode="linear")
    rows = graph.network("finder", _with_no_difference(graph, resized))
    cell = geometry.CELL_PX * zoom
    centres = (np.indices((count, count))[::-1].reshape(2, -1).T + 0.5) * cell
    return _decoded(graph, rows, centres, cell, geometry.UNIT_PX * zoom)


def _judge(graph: _Graph, grey: str, proposals: str) -> str:
    centres, sizes = graph.columns(proposals, 0, 2), graph.columns(proposals, 2, 4)
    margins = graph("Mul", graph("ReduceMax", sizes, [1]), 2 * geometry.CROP_MARGIN)
    windows = graph("Add", sizes, margins)
    halves = graph("Mul", windows, 0.5)
    corners = graph("Concat", graph("Sub", centres, halves), graph("Add", centres, halves), axis=1)
    in_first_picture = graph(
        "ConstantOfShape",
        graph("Shape", corners, end=1),
        value=numpy_helper.from_array(np.zeros(1, np.int64)),
    )
    width, height = geometry.CROP_SIZE
    crops = graph(
        "RoiAlign",
        grey,
        corners,
        in_first_picture,
        output_width=width,
        output_height=height,
        sampling_ratio=2,
    )
    rows = graph.network("judge", _with_no_difference(graph, crops))
    verdicts = _decoded(graph, rows, centres, windows, graph("Mul", windows, geometry.CROP_UNIT))
    boxes = _clipped(graph, _blended(graph, proposals, graph.columns(verdicts, 0, 4)))
    return graph("Concat", boxes, _chances(graph, boxes, proposals, verdicts), axis=1)


def _edges(graph: _Graph, table: str) -> tuple[str, str]:
    centres, halves = graph.columns(table, 0, 2), graph("Mul", graph.columns(table, 2, 4), 0.5)
    return graph("Sub", centres, halves), graph("Add", centres, halves)


def _blended(graph: _Graph, proposals: str, judged: str) -> str:
    """Where both networks mean the same person, a box between theirs."""
    starts, ends = zip(_edges(graph, proposals), _edges(graph, judged), strict=True)
    sides = graph("Relu", graph("Sub", graph("Min", *ends), graph("Max", *starts)))
    shared = graph("ReduceProd", sides, [1])
    areas = (graph("ReduceProd", graph.columns(each, 2, 4), [1]) for each in (proposals, judged))
    iou = graph("Div", shared, graph("Sub", graph("Add", *areas), shared))
    is_sure = graph("GreaterOrEqual", graph.columns(proposals, 4, 5), AGREED_LOGIT)
    agree = graph("And", is_sure, graph("GreaterOrEqual", iou, AGREED_IOU))
    step = graph("Mul", graph("Sub", graph.columns(proposals, 0, 4), judged), FINDER_SHARE)
    return graph("Where", agree, graph("Add", judged, step), judged)


def _clipped(graph: _Graph, boxes: str) -> str:
    start, end = (graph("Clip", each, 0.0, float(SIDE_PX)) for each in _edges(graph, boxes))
    centres = graph("Mul", graph("Add", start, end), 0.5)
    return graph("Concat", centres, graph("Max", graph("Sub", end, start), 0.01), axis=1)


def _chances(graph: _Graph, boxes: str, proposals: str, verdicts: str) -> str:
    """The sums of `scoring`, in ONNX."""
    sizes = graph("ReduceMax", graph.columns(boxes, 2, 4), [1])
    smallness = graph("Relu", graph("Log", graph("Div", float(scoring.SMALL_PX), sizes)))
    odds = graph(
        "Sum",
        graph("Mul", graph.columns(proposals, 4, 5), graph.weights.finder),
        graph("Mul", graph.columns(verdicts, 4, 5), graph.weights.judge),
        graph("Mul", smallness, graph.weights.smallness),
        graph.weights.prior,
    )
    return graph("Sigmoid", odds)


def _decoded(graph: _Graph, rows: str, centres: Any, offset_unit: Any, size_unit: Any) -> str:
    return graph(
        "Concat",
        graph("Add", centres, graph("Mul", graph.columns(rows, 1, 3), offset_unit)),
        graph("Mul", graph("Exp", graph.columns(rows, 3, 5)), size_unit),
        graph.columns(rows, 0, 1),
        axis=1,
    )


def _best(graph: _Graph, table: str, max_iou: float, min_score: float) -> str:
    """One row a person, best first."""
    boxes = graph("Unsqueeze", graph.columns(table, 0, 4), [0])
    scores = graph("Unsqueeze", graph("Transpose", graph.columns(table, 4, 5)), [0])
    kept = graph(
        "NonMaxSuppression", boxes, scores, [ROWS], [max_iou], [min_score], center_point_box=1
    )
    return graph("Gather", table, graph("Gather", kept, 2, axis=1))


def _without_parts(graph: _Graph, table: str) -> str:
    """Of two boxes of which one lies inside the other, the later one gets a score of 0."""

    def pairs(kind: str, values: str) -> str:
        return graph(kind, values, graph("Unsqueeze", values, [1]))

    (starts, ends), sizes = _edges(graph, table), graph.columns(table, 2, 4)
    overlaps = graph("Relu", graph("Sub", pairs("Min", ends), pairs("Max", starts)))
    smaller = pairs("Min", graph("ReduceProd", sizes, [1]))
    excess = graph(
        "Sub", graph("ReduceProd", overlaps, [2]), graph("Mul", smaller, scoring.PART_SHARE)
    )
    of_earlier = graph("Mul", excess, np.tri(ROWS, k=-1)[..., None])
    is_part = graph("Greater", graph("ReduceMax", of_earlier, [1], keepdims=0), 0.0)
    return graph("Where", is_part, 0.0, table)
