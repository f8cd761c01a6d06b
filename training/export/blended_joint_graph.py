"""`koelmo.model.network.legacy.blended_joint_layer` as an ONNX graph."""

import math

import numpy as np

from koelmo.model.config import DIRECTIONS, BlendedJointConfig, JointConfig, NetworkConfig
from koelmo.model.network.topic_table import LEVELS, ZERO_LEVEL
from koelmo.training.export.graph_builder import END, FLOAT, INT64, GraphBuilder, Shape
from koelmo.training.export.joint_graph import skip_parts


def blended_joint_graph(config: NetworkConfig, joint: BlendedJointConfig, weights: bytes) -> bytes:
    g = GraphBuilder("joint", weights)
    shape: Shape = ["time", "batch", config.width]
    forward, backward = g.input("forward", shape), g.input("backward", shape)
    skip = g.input("skip", ["time", "batch", sum(skip_parts(config))])  # zeros for padding
    mask = g.input("mask", ["time", "batch", 1])
    terms = g.input("terms", ["time", "batch"], INT64)  # rows of the topic table
    words, sif_weight, *identities = g.ops("Split", 4, skip, skip_parts(config), axis=2)

    steps = g.op("Range", np.array(0), g.op("Squeeze", g.op("Shape", mask, end=1)), np.array(1))
    offset = g.op("Sub", g.op("Unsqueeze", steps, [1]), steps)

    def bag(side: str, states: str, distance: str) -> str:
        by_distance = g.op("Pad", g.op("Exp", g.weight(f"{side}.log_weight_at_distance")), [1, 1])
        within = g.op("Clip", distance, np.array(0), np.array(config.reach + 1))
        gain = g.op("Mul", sif_weight, g.op("Softplus", g.linear(states, f"{side}.gain")))
        weighted = g.op("Flatten", g.op("Mul", words, gain))
        summed = g.op("MatMul", g.op("Gather", by_distance, within), weighted)
        return g.op("Reshape", summed, g.op("Shape", words))

    before = g.op("Pad", g.linear(forward, "joint.left.reading"), [1, 0, 0, 0, 0, 0])
    after = g.op("Mul", g.linear(backward, "joint.right.reading"), mask)
    after = g.op("Pad", after, [0, 0, 0, 1, 0, 0])
    left = g.op("Add", bag("joint.left", forward, offset), g.slice(before, 0, 0, -1))
    right = g.op(
        "Add", bag("joint.right", backward, g.op("Neg", offset)), g.slice(after, 0, 1, END)
    )

    sides = ((left, right), (right, left))
    guesses = _soft_normalize(
        g,
        joint,
        [g.op("Add", own, g.op("Mul", other, joint.other_side_weight)) for own, other in sides],
        1.0,
    )
    distance = g.op("Abs", offset)
    near = g.op("LessOrEqual", distance, np.array(config.reach))
    [attention] = _soft_normalize(
        g, joint, [_similarity_attention(g, joint, words, sif_weight, near)], joint.attention_weight
    )
    topic = _topic_context(g, config, terms, distance)
    added = (g.op("Add", attention, topic), g.op("Sub", attention, topic))
    length = config.joint_norm * math.sqrt(1 - joint.identity_share)
    contexts = _soft_normalize(
        g, joint, [g.op("Add", *pair) for pair in zip(guesses, added, strict=True)], length
    )
    return g.build(
        {
            f"{direction}_y": (g.op("Concat", identity, context, axis=2), shape)
            for direction, context, identity in zip(DIRECTIONS, contexts, identities, strict=True)
        }
    )


def _similarity_attention(
    g: GraphBuilder, joint: BlendedJointConfig, words: str, sif_weight: str, near: str
) -> str:
    by_text = g.op("Transpose", words, perm=[1, 0, 2])
    cosines = g.op("MatMul", by_text, g.op("Transpose", by_text, perm=[0, 2, 1]))
    counted = g.op(
        "Cast", g.op("And", near, g.op("Less", cosines, joint.same_word_cosine)), to=FLOAT
    )
    weights = g.op("Mul", g.op("Exp", g.op("Mul", cosines, joint.attention_sharpness)), counted)
    weights = g.op("Mul", weights, g.op("Transpose", sif_weight, perm=[1, 2, 0]))
    return g.op("Transpose", g.op("MatMul", weights, by_text), perm=[1, 0, 2])


def _topic_context(g: GraphBuilder, config: NetworkConfig, terms: str, distance: str) -> str:
    joint = config.joint
    # Unpacked by float arithmetic, which every device has kernels for.
    packed = g.op("Cast", g.op("Gather", g.stored("joint.gist_table.packed"), terms), to=FLOAT)
    high = g.op("Floor", g.op("Mul", packed, 1 / LEVELS))
    low = g.op("Sub", packed, g.op("Mul", high, float(LEVELS)))
    levels = g.op("Sub", g.op("Concat", high, low, axis=2), float(ZERO_LEVEL))

    by_distance = np.append(
        config.topic_step * joint.topic_decay_per_token ** np.arange(config.reach + 1), 0
    )
    within = g.op("Min", distance, np.array(config.reach + 1))
    weights = g.op("Gather", by_distance.astype(np.float32), within)
    summed = g.op("MatMul", weights, g.op("Flatten", levels))
    [topic] = _soft_normalize(
        g, joint, [g.op("Reshape", summed, g.op("Shape", levels))], joint.topic_weight
    )
    return g.op("Pad", topic, [0, 0, config.word_dim - config.topic_dim, 0, 0, 0])


def _soft_normalize(
    g: GraphBuilder, joint: JointConfig, parts: list[str], length: float
) -> list[str]:
    """Scales the parts of one vector, so that together they have about that length."""
    squared = g.op(
        "Sum", *(g.op("ReduceSumSquare", part, [2]) for part in parts), joint.norm_smoothing
    )
    scale = g.op("Div", length, g.op("Sqrt", squared))
    return [g.op("Mul", part, scale) for part in parts]
