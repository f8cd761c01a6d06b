"""Writes ONNX graphs whose weights stay in the model's one safetensors file."""

import json
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data

from koelmo.model.folder import WEIGHTS

FLOAT, FLOAT16, UINT8 = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.UINT8
INT8, INT32, INT64 = TensorProto.INT8, TensorProto.INT32, TensorProto.INT64
END = 2**62  # as a slice's stop, the end of the axis

OPSET, IR_VERSION = 18, 8
_STORED_TYPES = {"F32": FLOAT, "F16": FLOAT16, "I32": INT32, "I8": INT8, "U8": UINT8}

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
        tensor = helper.make_tensor(name, _STORED_TYPES[entry["dtype"]], [0], b"", raw=True)
        tensor.dims[:] = entry["shape"]
        set_external_data(tensor, WEIGHTS, self._data_start + start, stop - start)
        tensor.ClearField("raw_data")
        self._constants.append(tensor)
        return name

    def weight(self, name: str) -> str:
        """A stored weight as float32. onnxruntime folds this cast into a constant at load."""
        return self.op("Cast", self.stored(name), to=FLOAT)

    def include(self, graph: onnx.GraphProto, operands: Mapping[str, Operand]) -> None:
        """Adds a whole graph. Each of its inputs is one of the `operands`, or a stored weight."""
        names = {}
        for given in graph.input:
            read = self.weight if given.type.tensor_type.elem_type == FLOAT else self.stored
            name = given.name
            names[name] = self._named(operands[name]) if name in operands else read(name)
        for node in graph.node:
            node.input[:] = [names.get(name, name) for name in node.input]
        self._nodes += graph.node
        self._constants += graph.initializer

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
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self.graph(outputs), opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def graph(self, outputs: Mapping[str, tuple[str, Shape]]) -> onnx.GraphProto:
        """`outputs` maps each output's name to its value and shape."""
        described = []
        for name, (x, shape) in outputs.items():
            if x != name:
                self._nodes.append(helper.make_node("Identity", [x], [name]))
            described.append(helper.make_tensor_value_info(name, FLOAT, shape))
        return helper.make_graph(self._nodes, self._name, self._inputs, described, self._constants)

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        self._constants.append(numpy_helper.from_array(array, self._unique_name("constant")))
        return self._constants[-1].name

    def _unique_name(self, kind: str) -> str:
        return f"{self._name}/{kind}_{next(self._numbers)}"
