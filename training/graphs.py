"""The network of `koelmo.model.network` as ONNX graphs, written from its weights.

There is one graph a stage, so that the runtime runs only the stages that a caller needs. torch's
exporter is not used: it drops `sequence_lens` and freezes the time axis.
"""

import math

import numpy as np

from koelmo.model.characters import PADDING
from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig
from koelmo.model.folder import ENCODER_GRAPH, JOINT_GRAPH, layer_graph
from koelmo.model.network.joint_layer import IDENTITY_SHARE
from koelmo.training.graph_builder import END, FLOAT, INT32, INT64, GraphBuilder
from koelmo.training.joint_graph import joint_graph, skip_parts

# Where each of ONNX's gates is among torch's: i f g o becomes i o f g, and r z n becomes z r n.
_GATE_ORDER = {"lstm": (0, 3, 1, 2), "gru": (1, 0, 2), "rnn": (0,)}


def network_graphs(config: NetworkConfig, weights: bytes) -> dict[str, bytes]:
    graphs = {ENCODER_GRAPH: _encoder(config, weights), JOINT_GRAPH: joint_graph(config, weights)}
    for direction in DIRECTIONS:
        for layer in range(1, config.depth + 1):
            graphs[layer_graph(direction, layer)] = _layer(config, weights, direction, layer)
    return graphs


def _encoder(config: NetworkConfig, weights: bytes) -> bytes:
    g = GraphBuilder("encoder", weights)
    symbols = g.input("symbols", ["tokens", "longest"], INT64)
    piece_ids = g.input("piece_ids", ["tokens"], INT64)

    padded = g.op("Pad", symbols, [0, 0, 0, config.filter_width - 1])
    read = windows(g, padded, g.weight("encoder.symbols.weight"), config.filter_width)
    real = g.op("Cast", g.op("Greater", g.op("Unsqueeze", symbols, [2]), [PADDING]), to=FLOAT)
    responses = g.op("Mul", g.linear(read, "encoder.filters"), real)
    x = highways(g, g.op("Relu", g.op("ReduceMax", responses, [1], keepdims=0)), config.highways)

    word = _unit(g, g.op("Cast", g.op("Gather", g.stored("encoder.table"), piece_ids), to=FLOAT))
    both = g.op("Add", g.linear(x, "encoder.from_characters"), g.linear(word, "encoder.from_word"))
    token = g.layer_norm(both, "encoder.norm")

    # What the joint layer takes from the token alone is computed here, once a spelling.
    salience = g.op("Unsqueeze", g.op("Gather", g.weight("joint.salience"), piece_ids), [1])
    length = math.sqrt(2 * config.width * IDENTITY_SHARE)
    identity = g.op("Mul", _unit(g, g.linear(token, "joint.identity")), length)
    skip = g.op("Concat", word, salience, identity, axis=1)
    skip_dim = sum(skip_parts(config))
    return g.build(
        {"token": (token, ["tokens", config.width]), "skip": (skip, ["tokens", skip_dim])}
    )


def windows(g: GraphBuilder, symbols: str, table: str, width: int) -> str:
    """(tokens, symbols) to (tokens, windows, width * symbol_dim): a convolution is then a product."""
    column = g.op("Unsqueeze", symbols, [2])
    shifted = [g.slice(column, 1, k, k + 1 - width or END) for k in range(width)]
    return g.op("Reshape", g.op("Gather", table, g.op("Concat", *shifted, axis=2)), [0, 0, -1])


def highways(g: GraphBuilder, x: str, count: int) -> str:
    for highway in range(count):
        gate = g.op("Sigmoid", g.linear(x, f"encoder.highways.{highway}.gate"))
        transformed = g.op("Relu", g.linear(x, f"encoder.highways.{highway}.transform"))
        x = g.op("Add", x, g.op("Mul", gate, g.op("Sub", transformed, x)))
    return x


def _unit(g: GraphBuilder, x: str) -> str:
    return g.op("Div", x, g.op("Max", g.op("ReduceL2", x, [-1]), 1e-12))


def _layer(config: NetworkConfig, weights: bytes, direction: Direction, layer: int) -> bytes:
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

    states, *final = g.ops(
        config.cell.upper(),
        1 + state_count,
        x,
        gates("weight_ih"),
        gates("weight_hh"),
        g.op("Concat", gates("bias_ih"), gates("bias_hh"), axis=1),
        lengths,
        *(g.slice(state, 0, k, k + 1) for k in range(state_count)),
        hidden_size=config.hidden,
        direction="forward" if direction == "forward" else "reverse",
        **({"linear_before_reset": 1} if config.cell == "gru" else {}),
    )
    states = g.op("Squeeze", states, [1])
    if config.hidden != config.width:
        states = g.linear(states, f"{module}.projection")
    carried = g.op("Mul", x, g.weight(f"{module}.carry"))
    y = g.layer_norm(g.op("Add", carried, states), f"{module}.norm")
    return g.build({"y": (y, shape), "next_state": (g.op("Concat", *final, axis=0), state_shape)})
