"""The network of `koelmo.model.network` as ONNX graphs, written from its weights.

There is one graph per stage, so that the runtime runs only the stages that a caller needs. Only the
joint layer comes from torch's exporter, which would drop a recurrent layer's `sequence_lens`.
"""

import math
from itertools import product
from pathlib import Path

import onnx

from koelmo.model.config import DIRECTIONS, BlendedJointConfig, NetworkConfig, Precision
from koelmo.model.folder import ENCODER_GRAPH, JOINT_GRAPH, layer_graph
from koelmo.model.text.characters import PADDING
from koelmo.training.export.graph_builder import END, FLOAT, INT64, GraphBuilder
from koelmo.training.export.recurrent_graph import recurrent_graph

JOINT_IDS = ("piece_ids", "terms", "prototype_ids")


def network_graphs(config: NetworkConfig, weights: bytes) -> dict[str, bytes]:
    graphs = {ENCODER_GRAPH: _encoder(config, weights), JOINT_GRAPH: joint_graph(config, weights)}
    precisions: list[Precision] = ["float32", "int8"] if config.cell == "lstm" else ["float32"]
    for form in product(DIRECTIONS, range(1, config.depth + 1), precisions):
        graphs[layer_graph(*form)] = recurrent_graph(config, weights, *form)
    return graphs


def joint_graph(config: NetworkConfig, weights: bytes) -> bytes:
    g = GraphBuilder("joint", weights)
    given = {name: g.input(name, ["time", "batch"], INT64) for name in JOINT_IDS}
    parts = skip_parts(config)
    widths = dict.fromkeys(DIRECTIONS, config.width) | {"skip": sum(parts.values()), "mask": 1}
    given |= {name: g.input(name, ["time", "batch", width]) for name, width in widths.items()}
    given |= zip(parts, g.ops("Split", 4, "skip", [*parts.values()], axis=2), strict=True)
    traced = onnx.load(traced_joint_layer(config)).graph
    g.include(traced, {**given, **joint_settings(config)})
    return g.build({y.name: (y.name, ["time", "batch", config.width]) for y in traced.output})


def traced_joint_layer(config: NetworkConfig) -> Path:
    """`recipes/graphs.py` writes it, for any sizes and settings."""
    blended = isinstance(config.joint, BlendedJointConfig)
    return Path(__file__).parent / ("legacy/blended_joint.onnx" if blended else "joint.onnx")


def joint_settings(config: NetworkConfig) -> dict[str, float]:
    derived = {name: getattr(config, name) for name in ("reach", "topic_step", "joint_norm")}
    return config.joint.model_dump() | derived


def skip_parts(config: NetworkConfig) -> dict[str, int]:
    """The widths of the encoder's outputs that bypass the stacks. They are 0 for padding."""
    identities = {f"{direction}_identity": config.identity_dim for direction in DIRECTIONS}
    return {"words": config.word_dim, "sif_weight": 1, **identities}


def _encoder(config: NetworkConfig, weights: bytes) -> bytes:
    g = GraphBuilder("encoder", weights)
    symbols = g.input("symbols", ["tokens", "longest"], INT64)
    piece_ids = g.input("piece_ids", ["tokens"], INT64)

    padded = g.op("Pad", symbols, [0, 0, 0, config.filter_width - 1])
    read = windows(g, padded, config.filter_width)
    # A window in the padding becomes the token's first, which cannot change the maximum.
    real = g.op("Greater", g.slice(read, 2, 0, 1), [PADDING])
    read = embedded(
        g, g.op("Where", real, read, g.slice(read, 1, 0, 1)), g.weight("encoder.symbols.weight")
    )
    responses = g.op("MatMul", read, g.matrix("encoder.filters"))
    largest = g.op("ReduceMax", responses, [1], keepdims=0)
    x = g.op("Relu", g.op("Add", largest, g.weight("encoder.filters.bias")))
    x = highways(g, x, config.highways)

    row = g.op("Gather", g.stored("encoder.table"), piece_ids)
    word = _unit_length(g, g.op("Cast", row, to=FLOAT))
    both = g.op("Add", g.linear(x, "encoder.from_characters"), g.linear(word, "encoder.from_word"))
    token = g.layer_norm(both, "encoder.norm", config.layer_norm_epsilon)

    sif_weight = g.op("Unsqueeze", g.op("Gather", g.weight("joint.salience"), piece_ids), [1])
    length = config.joint_norm * math.sqrt(config.joint.identity_share)
    identity = g.op("Mul", _unit_length(g, g.linear(token, "joint.identity")), length)
    skip = g.op("Concat", word, sif_weight, identity, axis=1)
    skip_dim = sum(skip_parts(config).values())
    return g.build(
        {"token": (token, ["tokens", config.width]), "skip": (skip, ["tokens", skip_dim])}
    )


def windows(g: GraphBuilder, symbols: str, width: int) -> str:
    """(tokens, symbols) to (tokens, windows, width)."""
    column = g.op("Unsqueeze", symbols, [2])
    shifted = [g.slice(column, 1, k, k + 1 - width or END) for k in range(width)]
    return g.op("Concat", *shifted, axis=2)


def embedded(g: GraphBuilder, windows: str, table: str) -> str:
    """(tokens, windows, width * symbol_dim), to convolve by MatMul."""
    return g.op("Reshape", g.op("Gather", table, windows), [0, 0, -1])


def highways(g: GraphBuilder, x: str, count: int) -> str:
    for highway in range(count):
        gate = g.op("Sigmoid", g.linear(x, f"encoder.highways.{highway}.gate"))
        transformed = g.op("Relu", g.linear(x, f"encoder.highways.{highway}.transform"))
        x = g.op("Add", x, g.op("Mul", gate, g.op("Sub", transformed, x)))
    return x


def _unit_length(g: GraphBuilder, x: str) -> str:
    return g.op("Div", x, g.op("Max", g.op("ReduceL2", x, [-1]), 1e-12))
