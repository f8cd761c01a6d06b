"""The network of `koelmo.model.network` as ONNX graphs, written from its weights.

There is one graph per stage, so that the runtime runs only the stages that a caller needs. torch's
exporter is not used: it drops `sequence_lens` and freezes the time axis.
"""

import math
from itertools import product

import numpy as np

from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig, Precision
from koelmo.model.folder import ENCODER_GRAPH, JOINT_GRAPH, POOLING_GRAPH, layer_graph
from koelmo.model.text.characters import PADDING
from koelmo.training.export.graph_builder import END, FLOAT, INT8, INT32, INT64, GraphBuilder
from koelmo.training.export.joint_graph import joint_graph, skip_parts

# Where each of ONNX's gates is among torch's: i f g o becomes i o f g, and r z n becomes z r n.
_GATE_ORDER = {"lstm": (0, 3, 1, 2), "gru": (1, 0, 2), "rnn": (0,)}


def network_graphs(config: NetworkConfig, weights: bytes) -> dict[str, bytes]:
    graphs = {
        ENCODER_GRAPH: _encoder(config, weights),
        JOINT_GRAPH: joint_graph(config, weights),
        POOLING_GRAPH: pooling_graph(config.width, weights),
    }
    precisions: list[Precision] = ["float32", "int8"] if config.cell == "lstm" else ["float32"]
    for form in product(DIRECTIONS, range(1, config.depth + 1), precisions):
        graphs[layer_graph(*form)] = _layer(config, weights, *form)
    return graphs


def pooling_graph(width: int, weights: bytes) -> bytes:
    """Pools on the device. `shares` is each step's weight in the mean; the maximum skips zeros."""
    g = GraphBuilder("pooling", weights)
    y, shares = g.input("y", ["time", "batch", width]), g.input("shares", ["time", "batch", 1])
    mean = g.op("ReduceSum", g.op("Mul", y, shares), [0])
    largest = g.op("ReduceMax", g.op("Where", g.op("Greater", shares, 0.0), y, -math.inf), [0])
    return g.build({"mean": (mean, [1, "batch", width]), "max": (largest, [1, "batch", width])})


def _encoder(config: NetworkConfig, weights: bytes) -> bytes:
    g = GraphBuilder("encoder", weights)
    symbols = g.input("symbols", ["tokens", "longest"], INT64)
    piece_ids = g.input("piece_ids", ["tokens"], INT64)

    padded = g.op("Pad", symbols, [0, 0, 0, config.filter_width - 1])
    read = windows(g, padded, g.weight("encoder.symbols.weight"), config.filter_width)
    real = g.op("Cast", g.op("Greater", g.op("Unsqueeze", symbols, [2]), [PADDING]), to=FLOAT)
    responses = g.op("Mul", g.linear(read, "encoder.filters"), real)
    x = highways(g, g.op("Relu", g.op("ReduceMax", responses, [1], keepdims=0)), config.highways)

    word = _unit_length(
        g, g.op("Cast", g.op("Gather", g.stored("encoder.table"), piece_ids), to=FLOAT)
    )
    both = g.op("Add", g.linear(x, "encoder.from_characters"), g.linear(word, "encoder.from_word"))
    token = g.layer_norm(both, "encoder.norm", config.layer_norm_epsilon)

    # `skip` bypasses the stacks: the joint layer's inputs that depend on the token alone.
    sif_weight = g.op("Unsqueeze", g.op("Gather", g.weight("joint.salience"), piece_ids), [1])
    length = config.joint_norm * math.sqrt(config.joint.identity_share)
    identity = g.op("Mul", _unit_length(g, g.linear(token, "joint.identity")), length)
    skip = g.op("Concat", word, sif_weight, identity, axis=1)
    skip_dim = sum(skip_parts(config))
    return g.build(
        {"token": (token, ["tokens", config.width]), "skip": (skip, ["tokens", skip_dim])}
    )


def windows(g: GraphBuilder, symbols: str, table: str, width: int) -> str:
    """(tokens, symbols) to (tokens, windows, width * symbol_dim), to convolve by MatMul."""
    column = g.op("Unsqueeze", symbols, [2])
    shifted = [g.slice(column, 1, k, k + 1 - width or END) for k in range(width)]
    return g.op("Reshape", g.op("Gather", table, g.op("Concat", *shifted, axis=2)), [0, 0, -1])


def highways(g: GraphBuilder, x: str, count: int) -> str:
    for highway in range(count):
        gate = g.op("Sigmoid", g.linear(x, f"encoder.highways.{highway}.gate"))
        transformed = g.op("Relu", g.linear(x, f"encoder.highways.{highway}.transform"))
        x = g.op("Add", x, g.op("Mul", gate, g.op("Sub", transformed, x)))
    return x


def in_reading_order(g: GraphBuilder, x: str, lengths: str, direction: Direction) -> str:
    """Reverses each text for the backward stack, or back again. Padding stays at the end.

    The cells' own `direction="reverse"` is not used: CUDA's kernel reverses the padding too.
    """
    if direction == "forward":
        return x
    return g.op("ReverseSequence", x, g.op("Cast", lengths, to=INT64), time_axis=0, batch_axis=1)


def _unit_length(g: GraphBuilder, x: str) -> str:
    return g.op("Div", x, g.op("Max", g.op("ReduceL2", x, [-1]), 1e-12))


def _quantised(g: GraphBuilder, weights: str, limit: int) -> tuple[str, str, str]:
    """(1, outputs, inputs) as int8 (1, inputs, outputs), with each output's scale and zero."""
    columns = g.op("Transpose", weights, perm=[0, 2, 1])
    largest = g.op("ReduceMax", g.op("Abs", columns), [1], keepdims=0)
    scales = g.op("Div", g.op("Max", largest, 1e-6), float(limit))
    rounded = g.op("Cast", g.op("Round", g.op("Div", columns, scales)), to=INT8)
    return rounded, scales, g.op("Cast", g.op("Mul", scales, 0.0), to=INT8)


def _layer(
    config: NetworkConfig, weights: bytes, direction: Direction, layer: int, precision: Precision
) -> bytes:
    g = GraphBuilder(f"{direction}_{layer}", weights)
    module = f"{direction}_stack.layers.{layer - 1}"
    shape: list[int | str] = ["time", "batch", config.width]
    state_count = 2 if config.cell == "lstm" else 1
    state_shape: list[int | str] = [state_count, "batch", config.hidden]
    x, lengths = g.input("x", shape), g.input("lengths", ["batch"], INT32)
    state = g.input("state", state_shape)
    if layer == 1:
        crossed = g.input("crossed_space", ["time", "batch", 1])
        x = g.op("Add", x, g.op("Mul", crossed, g.weight(f"{direction}_stack.space")))

    def gates(name: str) -> str:
        rows = np.arange(len(_GATE_ORDER[config.cell]) * config.hidden).reshape(-1, config.hidden)
        order = rows[list(_GATE_ORDER[config.cell])].reshape(1, -1)
        return g.op("Gather", g.weight(f"{module}.cell.{name}_l0"), order)

    operator, from_input, from_state = config.cell.upper(), gates("weight_ih"), gates("weight_hh")
    more: list[str] = []
    if precision == "int8":
        from_input, *input_scales = _quantised(g, from_input, config.int8_weight_limit)
        from_state, *state_scales = _quantised(g, from_state, config.int8_weight_limit)
        operator, more = "com.microsoft.DynamicQuantizeLSTM", ["", *input_scales, *state_scales]
    states, *final = g.ops(
        operator,
        1 + state_count,
        in_reading_order(g, x, lengths, direction),
        from_input,
        from_state,
        g.op("Concat", gates("bias_ih"), gates("bias_hh"), axis=1),
        lengths,
        *(g.slice(state, 0, k, k + 1) for k in range(state_count)),
        *more,
        hidden_size=config.hidden,
        **({"linear_before_reset": 1} if config.cell == "gru" else {}),
    )
    states = in_reading_order(g, g.op("Squeeze", states, [1]), lengths, direction)
    if config.hidden != config.width:
        states = g.linear(states, f"{module}.projection")
    carried = g.op("Mul", x, g.weight(f"{module}.carry"))
    y = g.layer_norm(g.op("Add", carried, states), f"{module}.norm", config.layer_norm_epsilon)
    return g.build({"y": (y, shape), "next_state": (g.op("Concat", *final, axis=0), state_shape)})
