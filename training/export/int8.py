"""The int8 form of an LSTM. onnxruntime quantises its weights once, when it loads the graph.

onnxruntime scales the input and the hidden state by their smallest and largest values in the whole
batch, so a text's vectors would move with its neighbours. The steady form pins both ranges.
"""

from dataclasses import dataclass

import numpy as np

from koelmo.training.export.graph_builder import INT8, GraphBuilder

_SATURATING = 30.0  # sigmoid and tanh of this are 1 in float32
_EXTREMES = np.array([1, -1], np.float32)


@dataclass(frozen=True)
class Cell:
    """The inputs of one of ONNX's recurrent operators."""

    x: str  # (time, batch, inputs)
    from_input: str  # (1, gates * hidden, inputs)
    from_state: str  # (1, gates * hidden, hidden)
    biases: str  # (1, 2 * gates * hidden)
    lengths: str
    initial: list[str]  # the hidden state, then an LSTM's cell state: (1, batch, hidden) each
    hidden: int


def int8_lstm(g: GraphBuilder, cell: Cell, weight_limit: int) -> list[str]:
    """Every step's hidden state, then the final hidden state and cell state."""
    from_input, from_state = (
        _quantised(g, g.op("Transpose", weights, perm=[0, 2, 1]), weight_limit)
        for weights in (cell.from_input, cell.from_state)
    )
    return g.ops(
        "com.microsoft.DynamicQuantizeLSTM",
        3,
        *(cell.x, from_input[0], from_state[0], cell.biases, cell.lengths, *cell.initial),
        *("", *from_input[1:], *from_state[1:]),  # "" leaves out the peephole weights
        hidden_size=cell.hidden,
    )


def steady_int8_lstm(g: GraphBuilder, cell: Cell, weight_limit: int, bound: float) -> list[str]:
    """Like `int8_lstm`, with results that do not depend on the batch.

    The input is clipped to ±`bound`, and gets two spare columns that hold those bounds. The state
    gets two spare units that stay saturated at +1 and -1. No weight reads a spare value. They exist
    in this graph alone, so training and fine-tuning cannot move them.
    """
    hidden = cell.hidden

    def with_extremes(x: str, size: float) -> str:
        shape = g.op("Concat", g.op("Shape", x, end=2), [2], axis=0)
        return g.op("Concat", x, g.op("Expand", size * _EXTREMES, shape), axis=2)

    def with_spare_weights(weights: str) -> str:
        by_gate = g.op("Pad", g.op("Reshape", weights, [4, hidden, -1]), [0, 0, 0, 0, 2, 2])
        return g.op("Reshape", by_gate, [1, 4 * (hidden + 2), -1])

    spare_biases = np.zeros((8, 2), np.float32)
    spare_biases[:3], spare_biases[3] = _SATURATING, _SATURATING * _EXTREMES  # i, o, f; then g
    biases = g.op("Concat", g.op("Reshape", cell.biases, [8, hidden]), spare_biases, axis=1)
    widened = Cell(
        x=with_extremes(g.op("Clip", cell.x, -bound, bound), bound),
        from_input=with_spare_weights(cell.from_input),
        from_state=with_spare_weights(cell.from_state),
        biases=g.op("Reshape", biases, [1, -1]),
        lengths=cell.lengths,
        initial=[with_extremes(cell.initial[0], 1), with_extremes(cell.initial[1], _SATURATING)],
        hidden=hidden + 2,
    )
    return [g.slice(result, -1, 0, hidden) for result in int8_lstm(g, widened, weight_limit)]


def steady_int8_product(g: GraphBuilder, states: str, matrix: str, weight_limit: int) -> str:
    """`states` @ `matrix`, for states between -1 and 1.

    A float product's last bit depends on the number of rows, and could flip the next layer's
    rounding. A product of integers is exact.
    """
    step, zero = 1 / 127, np.array(128, np.uint8)
    rounded = g.op("QuantizeLinear", states, step, zero)
    weights, scales, _ = _quantised(g, matrix, weight_limit)
    return g.op("com.microsoft.MatMulIntegerToFloat", rounded, weights, step, scales, zero)


def _quantised(g: GraphBuilder, weights: str, limit: int) -> tuple[str, str, str]:
    """(..., inputs, outputs) as int8, with each output's scale and zero point."""
    largest = g.op("ReduceMax", g.op("Abs", weights), [-2], keepdims=0)
    scales = g.op("Div", g.op("Max", largest, 1e-6), float(limit))
    rounded = g.op("Cast", g.op("Round", g.op("Div", weights, scales)), to=INT8)
    return rounded, scales, g.op("Cast", g.op("Mul", scales, 0.0), to=INT8)
