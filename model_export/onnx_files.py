"""PyTorch networks as ONNX files that both ONNX Runtime and OpenCV run."""

import contextlib
import io
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from torch import nn

from model_export.onnx_rewrites import speed_up

OPSET = 18
_IR_VERSION = 9  # what Frigate's ONNX Runtime reads
_HALF_SUFFIX = ".half"


def traced(network: nn.Module, example: torch.Tensor, free_axes: dict[int, int]) -> onnx.ModelProto:
    """`free_axes` gives each axis whose length may change, and the step in which it does."""
    lengths = {
        axis: torch.export.Dim(f"axis{axis}") * step
        if step > 1
        else torch.export.Dim(f"axis{axis}")
        for axis, step in free_axes.items()
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=["input"],
            output_names=["output"],
            opset_version=OPSET,
            dynamic_shapes=(lengths,) if lengths else None,
            dynamo=True,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter's notes hold stack traces, with the paths of the machine that it ran on.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    model.ir_version = _IR_VERSION
    return model


def with_half_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of half the size. The runtimes widen the weights again as they load it."""
    small = onnx.ModelProto.FromString(model.SerializeToString())
    for tensor in small.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1:
            name, half = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, name + _HALF_SUFFIX))
            cast = helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            small.graph.node.insert(0, cast)
    return small


def weights_of(model: onnx.ModelProto) -> dict[str, torch.Tensor]:
    """The float weights, by their names in PyTorch."""
    return {
        tensor.name.removesuffix(_HALF_SUFFIX): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in model.graph.initializer
    }


def convolutions_of(model: onnx.ModelProto) -> dict[str, tuple[torch.Tensor, torch.Tensor | None]]:
    """The weights and any bias of each 8-bit convolution, by its name in PyTorch."""
    stored, found = weights_of(model), {}
    for node in model.graph.node:
        if node.op_type == "QLinearConv":
            step, _, weights, steps, _, _, _, *bias = (stored[name] for name in node.input[1:])
            name = node.input[3].removesuffix(".weight_quantized")
            found[name] = (
                weights * steps.view(-1, 1, 1, 1),
                bias[0] * steps * step if bias else None,
            )
    return found


def in_8_bits(model: onnx.ModelProto, examples: Sequence[np.ndarray]) -> onnx.ModelProto:
    """All but the last layer, whose scores and boxes would share one coarse scale."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        logging.disable(logging.WARNING)  # advice about formats that were measured to be slower
        try:
            quantization.quantize_static(
                source,
                target,
                _Examples(examples),
                quantization.QuantFormat.QOperator,
                per_channel=True,
                reduce_range=True,  # sums would saturate on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=[model.graph.node[-1].name],
            )
        finally:
            logging.disable(logging.NOTSET)
        quantised = onnx.load(target)
    speed_up(quantised.graph)
    quantised.graph.ClearField("value_info")
    return quantised


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, examples: Sequence[np.ndarray]) -> None:
        self._feeds = ({"input": example} for example in examples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)
