"""`koelmo.model.network.joint_layer` as an ONNX graph."""

import math

import numpy as np

from koelmo.model.config import DIRECTIONS, NetworkConfig
from koelmo.model.network.gist_table import LEVELS, ZERO_LEVEL, step
from koelmo.model.network.joint_layer import (
    GIST_DECAY,
    GIST_WEIGHT,
    IDENTITY_SHARE,
    KIN_SHARPNESS,
    KIN_WEIGHT,
    OTHER_SIDE,
    SAME_WORD,
    SOFTNESS,
    vector_length,
)
from koelmo.training.graph_builder import END, FLOAT, INT64, GraphBuilder, Shape


def skip_parts(config: NetworkConfig) -> list[int]:
    """What the encoder hands straight to this layer: word vector, salience, and identity halves."""
    return [config.word_dim, 1, config.identity_dim, config.identity_dim]


def joint_graph(config: NetworkConfig, weights: bytes) -> bytes:
    g = GraphBuilder("joint", weights)
    shape: Shape = ["time", "batch", config.width]
    forward, backward = g.input("forward", shape), g.input("backward", shape)
    skip = g.input("skip", ["time", "batch", sum(skip_parts(config))])  # zeros for padding
    mask = g.input("mask", ["time", "batch", 1])
    terms = g.input("terms", ["time", "batch"], INT64)  # rows of the gist table
    words, salience, *identities = g.ops("Split", 4, skip, skip_parts(config), axis=2)

    steps = g.op("Range", np.array(0), g.op("Squeeze", g.op("Shape", mask, end=1)), np.array(1))
    behind = g.op("Sub", g.op("Unsqueeze", steps, [1]), steps)

    def bag(side: str, states: str, distance: str) -> str:
        by_distance = g.op("Pad", g.op("Exp", g.weight(f"{side}.log_weight_at_distance")), [1, 1])
        within = g.op("Clip", distance, np.array(0), np.array(config.reach + 1))
        gain = g.op("Mul", salience, g.op("Softplus", g.linear(states, f"{side}.gain")))
        gained = g.op("Flatten", g.op("Mul", words, gain))
        summed = g.op("MatMul", g.op("Gather", by_distance, within), gained)
        return g.op("Reshape", summed, g.op("Shape", words))

    before = g.op("Pad", g.linear(forward, "joint.left.reading"), [1, 0, 0, 0, 0, 0])
    after = g.op("Mul", g.linear(backward, "joint.right.reading"), mask)
    after = g.op("Pad", after, [0, 0, 0, 1, 0, 0])
    left = g.op("Add", bag("joint.left", forward, behind), g.slice(before, 0, 0, -1))
    right = g.op(
        "Add", bag("joint.right", backward, g.op("Neg", behind)), g.slice(after, 0, 1, END)
    )

    sides = ((left, right), (right, left))
    guesses = _scaled(
        g, [g.op("Add", own, g.op("Mul", other, OTHER_SIDE)) for own, other in sides], 1.0
    )
    distance = g.op("Abs", behind)
    near = g.op("LessOrEqual", distance, np.array(config.reach))
    [kin] = _scaled(g, [_kin(g, words, salience, near)], KIN_WEIGHT)
    gist = _gist(g, config, terms, distance)
    added = (g.op("Add", kin, gist), g.op("Sub", kin, gist))
    length = vector_length(config) * math.sqrt(1 - IDENTITY_SHARE)
    contexts = _scaled(g, [g.op("Add", *pair) for pair in zip(guesses, added, strict=True)], length)
    return g.build(
        {
            f"{direction}_y": (g.op("Concat", identity, context, axis=2), shape)
            for direction, context, identity in zip(DIRECTIONS, contexts, identities, strict=True)
        }
    )


def _kin(g: GraphBuilder, words: str, salience: str, near: str) -> str:
    by_text = g.op("Transpose", words, perm=[1, 0, 2])
    cosines = g.op("MatMul", by_text, g.op("Transpose", by_text, perm=[0, 2, 1]))
    counted = g.op("Cast", g.op("And", near, g.op("Less", cosines, SAME_WORD)), to=FLOAT)
    weights = g.op("Mul", g.op("Exp", g.op("Mul", cosines, KIN_SHARPNESS)), counted)
    weights = g.op("Mul", weights, g.op("Transpose", salience, perm=[1, 2, 0]))
    return g.op("Transpose", g.op("MatMul", weights, by_text), perm=[1, 0, 2])


def _gist(g: GraphBuilder, config: NetworkConfig, terms: str, distance: str) -> str:
    # Unpacked by float arithmetic, which every device has kernels for.
    packed = g.op("Cast", g.op("Gather", g.stored("joint.gist_table.packed"), terms), to=FLOAT)
    high = g.op("Floor", g.op("Mul", packed, 1 / LEVELS))
    low = g.op("Sub", packed, g.op("Mul", high, float(LEVELS)))
    levels = g.op("Sub", g.op("Concat", high, low, axis=2), float(ZERO_LEVEL))

    by_distance = np.append(step(config) * GIST_DECAY ** np.arange(config.reach + 1), 0)
    within = g.op("Min", distance, np.array(config.reach + 1))
    weights = g.op("Gather", by_distance.astype(np.float32), within)
    summed = g.op("MatMul", weights, g.op("Flatten", levels))
    [gist] = _scaled(g, [g.op("Reshape", summed, g.op("Shape", levels))], GIST_WEIGHT)
    return g.op("Pad", gist, [0, 0, config.word_dim - config.gist_dim, 0, 0, 0])


def _scaled(g: GraphBuilder, parts: list[str], length: float) -> list[str]:
    """The parts of a vector, once the whole is brought softly to that length."""
    squared = g.op("Sum", *(g.op("ReduceSumSquare", part, [2]) for part in parts), SOFTNESS)
    scale = g.op("Div", length, g.op("Sqrt", squared))
    return [g.op("Mul", part, scale) for part in parts]
