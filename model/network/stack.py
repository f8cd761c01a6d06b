"""One direction of the language model. Each state has seen its token and all tokens on one side."""

import torch
from torch import Tensor, nn

from koelmo.model.config import NetworkConfig

_CELLS: dict[str, type[nn.LSTM | nn.GRU | nn.RNN]] = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class RecurrentLayer(nn.Module):
    """y = norm(carry * x + projection(cell(x))).

    Everything but the cell is outside the recurrence, so the cell runs on the fused kernels.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.cell = _CELLS[config.cell](config.width, config.hidden)
        self.projection: nn.Module = nn.Identity()
        if config.hidden != config.width:
            self.projection = nn.Linear(config.hidden, config.width, bias=False)
        self.carry = nn.Parameter(torch.full((config.width,), 0.2))
        self.norm = nn.LayerNorm(config.width, config.layer_norm_epsilon)
        if config.cell == "lstm":  # a spread of forget biases gives memories of many lengths
            with torch.no_grad():
                forget_bias = self.cell.get_parameter("bias_ih_l0").view(4, -1)[1]
                forget_bias.copy_(torch.linspace(-1, 2, config.hidden))

    def forward(self, x: Tensor) -> Tensor:
        states, _ = self.cell(x)
        result: Tensor = self.norm(self.carry * x + self.projection(states))
        return result


class Stack(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.space = nn.Parameter(0.3 * torch.randn(config.width))
        self.layers = nn.ModuleList(RecurrentLayer(config) for _ in range(config.depth))

    def forward(self, tokens: Tensor, crossed_space: Tensor) -> list[Tensor]:
        """Returns each layer's states. Everything is in this stack's reading order.

        `tokens` is (time, batch, width). `crossed_space` is (time, batch), and 1 where a space
        lies between the token and the one that the stack read before it.
        """
        x = tokens + crossed_space[..., None] * self.space
        states = []
        for layer in self.layers:
            x = layer(x)
            states.append(x)
        return states
