"""Writes ONNX graphs whose weights stay in the model's one safetensors file."""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from koelmo.model.folder import WEIGHTS

FLOAT, INT8 = TensorProto.FLOAT, TensorProto.INT8
INT32, INT64 = TensorProto.INT32, TensorProto.INT64
END = 2**62  # as a slice's stop, the end of the axis

OPSET, _IR_VERSION = 18, 8
_STORED_TYPES = {
    "F32": FLOAT,
    "F16": TensorProto.FLOAT16,
    "I32": INT32,
    "I8": INT8,
    "U8": TensorProto.UINT8,
}

Shape = Sequence[int | str]
Operand = str | float | Sequence[int] | np.ndarray  # a value's name, or a constant


class GraphBuilder:
    def __init__(self, name: str, weights: bytes) -> None:
        self._name, self._weights = name, weights
        self._data_start = 8 + int.from_bytes(weights[:8], "little")
        self._header = json.loads(weights[8 : self._data_start])
        self._numbers = count()
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, shape: Shape, type_: int = FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, type_, shape))
        return name

    def stored(self, name: str) -> str:
        entry = self._header[name]
        start, stop = entry["data_offsets"]
        tensor = TensorProto(
            name=name, dims=entry["shape"], data_type=_STORED_TYPES[entry["dtype"]]
        )
        tensor.data_location = TensorProto.EXTERNAL
        where = {"location": WEIGHTS, "offset": self._data_start + start, "length": stop - start}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name

    def weight(self, name: str) -> str:
        """A stored weight as float32. onnxruntime folds this cast into a constant at load."""
        return self.op("Cast", self.stored(name), to=FLOAT)

    def include(self, graph: onnx.GraphProto) -> None:
        """Adds a whole graph. An input that has a stored weight's name is given that weight."""
        weights = {}
        for given in graph.input:
            if given.name not in self._header:
                self._inputs.append(given)
            elif given.type.tensor_type.elem_type == FLOAT:
                weights[given.name] = self.weight(given.name)
            else:
                self.stored(given.name)
        for node in graph.node:
            node.input[:] = [weights.get(name, name) for name in node.input]
            self._nodes.append(node)

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, results: int, *operands: Operand, **attributes: Any) -> list[str]:
        domain, _, kind = kind.rpartition(".")
        names = [self._unique_name(kind) for _ in range(results)]
        inputs = [self._named(operand) for operand in operands]
        self._nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def matrix(self, module: str) -> str:
        """A `torch.nn.Linear`'s weight as (inputs, outputs)."""
        return self.op("Transpose", self.weight(f"{module}.weight"))

    def linear(self, x: str, module: str) -> str:
        """What a `torch.nn.Linear` of that name does."""
        y = self.op("MatMul", x, self.matrix(module))
        bias = f"{module}.bias"
        return self.op("Add", y, self.weight(bias)) if bias in self._header else y

    def layer_norm(self, x: str, module: str, epsilon: float) -> str:
        scale, bias = self.weight(f"{module}.weight"), self.weight(f"{module}.bias")
        return self.op("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def slice(self, x: str, axis: int, start: int, stop: int) -> str:
        return self.op("Slice", x, [start], [stop], [axis])

    def build(self, outputs: Mapping[str, tuple[str, Shape]]) -> bytes:
        others = sorted({node.domain for node in self._nodes} - {""})
        model = helper.make_model(
            self.graph(outputs),
            opset_imports=[
                helper.make_opsetid("", OPSET),
                *(helper.make_opsetid(d, 1) for d in others),
            ],
            ir_version=_IR_VERSION,
            producer_name="koelmo",
        )
        return bytes(model.SerializeToString())

    def graph(self, outputs: Mapping[str, tuple[str, Shape]]) -> onnx.GraphProto:
        """`outputs` maps each output's name to its value and shape."""
        self._nodes += [
            helper.make_node("Identity", [x], [name])
            for name, (x, _) in outputs.items()
            if x != name
        ]
        described = [
            helper.make_tensor_value_info(name, FLOAT, shape)
            for name, (_, shape) in outputs.items()
        ]
        return helper.make_graph(self._nodes, self._name, self._inputs, described, self._constants)

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        self._constants.append(numpy_helper.from_array(array, self._unique_name("constant")))
        return self._constants[-1].name

    def _unique_name(self, kind: str) -> str:
        return f"{self._name}/{kind}_{next(self._numbers)}"
