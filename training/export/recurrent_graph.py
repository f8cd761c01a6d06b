"""One recurrent layer of `koelmo.model.network.stack` as an ONNX graph, in float32 or int8."""

import numpy as np

from koelmo.model.config import Direction, NetworkConfig, Precision
from koelmo.training.export.graph_builder import INT32, INT64, GraphBuilder, Shape
from koelmo.training.export.int8 import Cell, int8_lstm, steady_int8_lstm, steady_int8_product

# Where each of ONNX's gates is among torch's: i f g o becomes i o f g, and r z n becomes z r n.
_GATE_ORDER = {"lstm": (0, 3, 1, 2), "gru": (1, 0, 2), "rnn": (0,)}


def recurrent_graph(
    config: NetworkConfig, weights: bytes, direction: Direction, layer: int, precision: Precision
) -> bytes:
    g = GraphBuilder(f"{direction}_{layer}", weights)
    module = f"{direction}_stack.layers.{layer - 1}"
    shape: Shape = ["time", "batch", config.width]
    state_count = 2 if config.cell == "lstm" else 1
    state_shape: Shape = [state_count, "batch", config.hidden]
    x, lengths = g.input("x", shape), g.input("lengths", ["batch"], INT32)
    state = g.input("state", state_shape)
    if layer == 1:
        crossed = g.input("crossed_space", ["time", "batch", 1])
        x = g.op("Add", x, g.op("Mul", crossed, g.weight(f"{direction}_stack.space")))

    def gates(name: str) -> str:
        rows = np.arange(len(_GATE_ORDER[config.cell]) * config.hidden).reshape(-1, config.hidden)
        order = rows[list(_GATE_ORDER[config.cell])].reshape(1, -1)
        return g.op("Gather", g.weight(f"{module}.cell.{name}_l0"), order)

    cell = Cell(
        x=in_reading_order(g, x, lengths, direction),
        from_input=gates("weight_ih"),
        from_state=gates("weight_hh"),
        biases=g.op("Concat", gates("bias_ih"), gates("bias_hh"), axis=1),
        lengths=lengths,
        initial=[g.slice(state, 0, k, k + 1) for k in range(state_count)],
        hidden=config.hidden,
    )
    steady_bound = config.int8_input_bound if precision == "int8" else None
    if steady_bound:
        states, *final = steady_int8_lstm(g, cell, config.int8_weight_limit, steady_bound)
    elif precision == "int8":
        states, *final = int8_lstm(g, cell, config.int8_weight_limit)
    else:
        states, *final = g.ops(
            config.cell.upper(),
            1 + state_count,
            *(cell.x, cell.from_input, cell.from_state, cell.biases, lengths, *cell.initial),
            hidden_size=config.hidden,
            **({"linear_before_reset": 1} if config.cell == "gru" else {}),
        )
    states = in_reading_order(g, g.op("Squeeze", states, [1]), lengths, direction)
    if config.hidden != config.width:
        projection = g.matrix(f"{module}.projection")
        if steady_bound:
            states = steady_int8_product(g, states, projection, config.int8_weight_limit)
        else:
            states = g.op("MatMul", states, projection)
    carried = g.op("Mul", x, g.weight(f"{module}.carry"))
    y = g.layer_norm(g.op("Add", carried, states), f"{module}.norm", config.layer_norm_epsilon)
    return g.build({"y": (y, shape), "next_state": (g.op("Concat", *final, axis=0), state_shape)})


def in_reading_order(g: GraphBuilder, x: str, lengths: str, direction: Direction) -> str:
    """Reverses each text for the backward stack, or back again. Padding stays at the end.

    The cells' own `direction="reverse"` is not used: CUDA's kernel reverses the padding too.
    """
    if direction == "forward":
        return x
    return g.op("ReverseSequence", x, g.op("Cast", lengths, to=INT64), time_axis=0, batch_axis=1)
