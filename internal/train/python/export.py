"""Writes the trained network for ONNX Runtime, as it is and with 8-bit weights."""

import copy
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import NodeProto, numpy_helper
from onnx.helper import make_node, make_opsetid
from torch import Tensor

from model import Glan

OPSET = 17
# Without VNNI, an x86 CPU adds two products in 16 bits. Weights this small cannot overflow that.
WEIGHT_LEVELS = 64
CONSTANTS: dict[str, np.ndarray] = {
    "int8/step": np.array(1 / 127, np.float32),
    "int8/zero": np.array(128, np.uint8),
    "int8/least": np.array(1e-12, np.float32),
}


def export(model: Glan, inputs: tuple[Tensor, Tensor], path: Path) -> None:
    axes = {0: "batch", 1: "length"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            inputs,
            path,
            input_names=["tokens", "turns"],
            output_names=["scores"],
            dynamic_axes={"tokens": axes, "turns": axes, "scores": {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,
        )


def quantize_rows(x: str) -> list[NodeProto]:
    """Makes x/levels, in bytes, and x/peak, which scales each token's levels back.

    The runtime's own dynamic quantization takes one scale for the whole
    batch, which would let a comment's neighbours move its verdict.
    """
    return [
        make_node("Abs", [x], [f"{x}/sizes"]),
        make_node("ReduceMax", [f"{x}/sizes"], [f"{x}/largest"], axes=[-1]),
        make_node("Max", [f"{x}/largest", "int8/least"], [f"{x}/peak"]),
        make_node("Reciprocal", [f"{x}/peak"], [f"{x}/gain"]),
        make_node("Mul", [x, f"{x}/gain"], [f"{x}/unit"]),
        make_node("QuantizeLinear", [f"{x}/unit", "int8/step", "int8/zero"], [f"{x}/levels"]),
    ]


def quantize(source: Path, destination: Path) -> None:
    """Turns the encoder's products with its weights into integer ones."""
    model = onnx.load(source)
    graph = model.graph
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer} | CONSTANTS
    nodes: list[NodeProto] = []
    quantized: set[str] = set()
    for node in graph.node:
        if node.op_type != "MatMul" or not node.name.startswith("/encoder/") or node.input[1] not in tensors:
            nodes.append(copy.deepcopy(node))
            continue
        (x, w), (y,) = node.input, node.output
        scales = np.maximum(np.abs(tensors[w]).max(0) / WEIGHT_LEVELS, CONSTANTS["int8/least"])
        tensors |= {f"{w}/levels": np.rint(tensors[w] / scales).astype(np.int8), f"{w}/scales": scales}
        if x not in quantized:
            quantized.add(x)
            nodes += quantize_rows(x)
        factors = [f"{x}/levels", f"{w}/levels", "int8/step", f"{w}/scales", "int8/zero"]
        nodes += [
            make_node("MatMulIntegerToFloat", factors, [f"{y}/unit"], domain="com.microsoft"),
            make_node("Mul", [f"{y}/unit", f"{x}/peak"], [y]),
        ]
    used = {name for node in nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in tensors.items() if name in used)
    model.opset_import.append(make_opsetid("com.microsoft", 1))
    onnx.save(model, destination)
