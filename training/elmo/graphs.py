"""The network of `koelmo.model.network.elmo` as ONNX graphs, with the native graphs' inputs."""

from itertools import product

import numpy as np
import onnx

from koelmo.model.config import DIRECTIONS, Direction, ElmoConfig
from koelmo.model.folder import ENCODER_GRAPH, layer_graph
from koelmo.training.export.graph_builder import END, INT32, INT64, GraphBuilder, Shape
from koelmo.training.export.graphs import embedded, highways, windows
from koelmo.training.export.recurrent_graph import in_reading_order


def elmo_graphs(config: ElmoConfig, weights: bytes) -> dict[str, bytes]:
    graphs = {ENCODER_GRAPH: _encoder(config, weights)}
    for direction, layer in product(DIRECTIONS, range(1, config.depth + 1)):
        graphs[layer_graph(direction, layer)] = _layer(config, weights, direction, layer)
    return graphs


def _encoder(config: ElmoConfig, weights: bytes) -> bytes:
    g = GraphBuilder("encoder", weights)
    symbols = g.input("symbols", ["tokens", config.symbols_per_word], INT64)
    table, largest = g.weight("encoder.symbols.weight"), []
    for number, (width, count) in enumerate(config.convolutions):
        module = f"encoder.convolutions.{number}"
        kernel = g.op("Transpose", g.weight(f"{module}.weight"), perm=[2, 1, 0])
        read = embedded(g, windows(g, symbols, width), table)
        matrix = g.op("Reshape", kernel, [-1, count])
        pooled = g.op("ReduceMax", g.op("MatMul", read, matrix), [1], keepdims=0)
        largest.append(g.op("Add", pooled, g.weight(f"{module}.bias")))
    x = g.op(config.activation.capitalize(), g.op("Concat", *largest, axis=1))
    x = highways(g, x, config.highways)
    if config.projected:
        x = g.linear(x, "encoder.projection")
    return g.build({"token": (x, ["tokens", config.width])})


def _layer(config: ElmoConfig, weights: bytes, direction: Direction, layer: int) -> bytes:
    """`state` is relative to the state after the boundary token, so a text starts from zeros."""
    g = GraphBuilder(f"{direction}_{layer}", weights)
    module = f"{direction}_stack.layers.{layer - 1}"
    shape: Shape = ["time", "batch", config.width]
    state_shape: Shape = [1, "batch", config.hidden + config.width]
    x = g.input("x", shape)
    start = g.op("Concat", *(g.weight(f"{module}.start_{n}") for n in ("cell", "output")), axis=1)
    state = g.op("Add", g.op("Squeeze", g.input("state", state_shape), [0]), start)
    lengths = g.input("lengths", ["batch"], INT32)

    forget_bias = np.repeat(np.array([0, 0, 1, 0], np.float32), config.hidden)
    bias = g.op("Add", g.weight(f"{module}.from_input.bias"), forget_bias)
    read = in_reading_order(g, x, lengths, direction)
    from_input = g.op("Add", g.op("MatMul", read, g.matrix(f"{module}.from_input")), bias)
    from_output, projection = g.matrix(f"{module}.from_output"), g.matrix(f"{module}.projection")
    step = _step(config, weights, from_output, projection)
    cell, output = g.slice(state, 1, 0, config.hidden), g.slice(state, 1, config.hidden, END)
    cell, output, y = g.ops("Scan", 3, cell, output, from_input, body=step, num_scan_inputs=1)

    y = in_reading_order(g, y, lengths, direction)
    if config.skip_connections and layer > 1:
        y = g.op("Add", y, x)
    next_state = g.op("Unsqueeze", g.op("Sub", g.op("Concat", cell, output, axis=1), start), [0])
    return g.build({"y": (y, shape), "next_state": (next_state, state_shape)})


def _step(config: ElmoConfig, weights: bytes, from_output: str, projection: str) -> onnx.GraphProto:
    g = GraphBuilder("step", weights)
    cell_shape: Shape = ["batch", config.hidden]
    output_shape: Shape = ["batch", config.width]
    cell, output = g.input("cell", cell_shape), g.input("output", output_shape)
    from_input = g.input("from_input", ["batch", 4 * config.hidden])

    def clipped(x: str, limit: float | None) -> str:
        return x if limit is None else g.op("Clip", x, -limit, limit)

    gates = g.op("Gemm", output, from_output, from_input)
    i, candidate, f, o = g.ops("Split", 4, gates, axis=1, num_outputs=4)
    kept = g.op("Mul", g.op("Sigmoid", f), cell)
    written = g.op("Mul", g.op("Sigmoid", i), g.op("Tanh", candidate))
    cell = clipped(g.op("Add", kept, written), config.cell_clip)
    hidden = g.op("Mul", g.op("Sigmoid", o), g.op("Tanh", cell))
    output = clipped(g.op("MatMul", hidden, projection), config.projection_clip)
    state = {"next_cell": (cell, cell_shape), "next_output": (output, output_shape)}
    return g.graph(state | {"step_output": (output, output_shape)})
