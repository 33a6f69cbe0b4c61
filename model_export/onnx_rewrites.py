"""Rewrites of 8-bit graphs that give the same numbers sooner in ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_CHANNELS_LAST, _CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)

_Step = tuple[str, Sequence[int]]  # an operator, and its axes or its shape


def speed_up(graph: onnx.GraphProto) -> None:
    _stack_first_layer(graph)
    for node in [each for each in graph.node if each.op_type == "Resize"]:
        _double_by_copying(graph, node)


def take_bytes(graph: onnx.GraphProto) -> None:
    """Let it take pictures as OpenCV holds them: uint8, with channels last.

    Its float input must have been quantised to whole grey levels.
    """
    rounding = next(node for node in graph.node if graph.input[0].name in node.input)
    turning = next(node for node in graph.node if node.input == rounding.output)
    count, planes, height, width = graph.input[0].type.tensor_type.shape.dim
    shape = [each.dim_value or each.dim_param for each in (count, height, width, planes)]
    pixels = helper.make_tensor_value_info(turning.output[0], TensorProto.UINT8, shape)
    graph.input[0].CopyFrom(pixels)
    graph.node.remove(rounding)
    graph.node.remove(turning)


def _stack_first_layer(graph: onnx.GraphProto) -> None:
    """Read each stride's square of pixels as channels.

    8-bit kernels work on many channels at once, and a picture has only a few.
    """
    conv = next(node for node in graph.node if node.op_type == "QLinearConv")
    stored = _weights_of(graph, conv)
    weights = numpy_helper.to_array(stored)
    settings = {each.name: each.ints for each in conv.attribute}
    stride, pad = settings["strides"][0], settings["pads"][0]
    margins = -pad % stride, -(weights.shape[3] - pad) % stride
    weights = np.pad(weights, ((0, 0), (0, 0), margins, margins))
    outputs, inputs, side = *weights.shape[:2], weights.shape[3] // stride
    weights = weights.reshape(outputs, inputs, side, stride, side, stride)
    weights = weights.transpose(0, 3, 5, 1, 2, 4).reshape(outputs, -1, side, side)
    stored.CopyFrom(numpy_helper.from_array(weights, stored.name))
    before = (pad + margins[0]) // stride
    settings["strides"][:] = 1, 1
    settings["pads"][:] = [before] * 2 + [side - 1 - before] * 2
    if "kernel_shape" in settings:
        settings["kernel_shape"][:] = side, side
    *_, height, width = (each.dim_value for each in graph.input[0].type.tensor_type.shape.dim)
    depth = weights.shape[1]
    steps: list[_Step] = [
        ("Reshape", (0, 0, -1, stride * inputs)),
        ("Reshape", (-1, stride, 0, stride * inputs)),
        ("Transpose", (0, 2, 1, 3)),
    ]
    if height:
        steps += [("Reshape", (-1, height // stride, width // stride, depth))]
    else:  # then there is only one picture
        steps += [("Reshape", (0, 0, depth)), ("Unsqueeze", (0,))]
    _insert(graph, conv, steps, "pixels")
    conv.input[0] = "pixels"


def _double_by_copying(graph: onnx.GraphProto, resize: onnx.NodeProto) -> None:
    """Resize works on one number at a time, and Concat on a cell or a row."""
    conv = next(node for node in graph.node if resize.input[0] in node.output)
    depth = _weights_of(graph, conv).dims[0]
    steps: list[_Step] = [
        ("Concat", (3,)),
        ("Reshape", (-1, 1, 0, 2 * depth)),
        ("Concat", (1,)),
        ("Reshape", (1, -1, 0, 2 * depth)),
        ("Reshape", (0, 0, -1, depth)),
    ]
    _insert(graph, resize, steps, resize.output[0])
    graph.node.remove(resize)


def _weights_of(graph: onnx.GraphProto, conv: onnx.NodeProto) -> TensorProto:
    return next(tensor for tensor in graph.initializer if tensor.name == conv.input[3])


def _insert(
    graph: onnx.GraphProto, before: onnx.NodeProto, steps: Sequence[_Step], result: str
) -> None:
    """Steps on a node's first input, with its channels last as the 8-bit kernels have them."""
    steps = [("Transpose", _CHANNELS_LAST), *steps, ("Transpose", _CHANNELS_FIRST)]
    names = [before.input[0], *(f"{result}.{index}" for index in range(1, len(steps))), result]
    for (kind, numbers), source, name in zip(steps, names, names[1:], strict=False):
        if kind == "Transpose":
            node = helper.make_node(kind, [source], [name], perm=numbers)
        elif kind == "Concat":
            node = helper.make_node(kind, [source, source], [name], axis=numbers[0])
        else:
            graph.initializer.append(numpy_helper.from_array(np.array(numbers), f"{name}.shape"))
            node = helper.make_node(kind, [source, f"{name}.shape"], [name])
        graph.node.insert(list(graph.node).index(before), node)
