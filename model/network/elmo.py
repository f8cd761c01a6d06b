"""The original ELMo network (Peters et al., 2018), with the arithmetic of bilm-tf."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import ElmoConfig
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.token_encoder import Highway
from koelmo.model.text.elmo_tokenizer import (
    SENTENCE_END,
    SENTENCE_START,
    SYMBOL_COUNT,
    ElmoTokenizer,
)

State = tuple[Tensor, Tensor]  # cell (batch, hidden) and output (batch, width)


class ByteEncoder(nn.Module):
    def __init__(self, config: ElmoConfig) -> None:
        super().__init__()
        self.activation = getattr(torch, config.activation)
        self.symbols = nn.Embedding(SYMBOL_COUNT, config.symbol_dim)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.symbol_dim, count, width) for width, count in config.convolutions
        )
        self.highways = nn.Sequential(*(Highway(config.filters) for _ in range(config.highways)))
        self.projection: nn.Module = nn.Identity()
        if config.projected:
            self.projection = nn.Linear(config.filters, config.width)

    def forward(self, symbols: Tensor) -> Tensor:
        """(words, symbols) to (words, width). Padding has an embedding, like any symbol."""
        x = self.symbols(symbols).transpose(1, 2)
        x = torch.cat([convolution(x).amax(2) for convolution in self.convolutions], 1)
        result: Tensor = self.projection(self.highways(self.activation(x)))
        return result


class ProjectedLSTM(nn.Module):
    """Its gates are in TensorFlow's order: input, candidate, forget, output."""

    # The state after reading the sentence-boundary token. Every text starts from it.
    start_cell: Tensor
    start_output: Tensor

    def __init__(self, config: ElmoConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("start_cell", torch.zeros(1, config.hidden))
        self.register_buffer("start_output", torch.zeros(1, config.width))
        self.from_input = nn.Linear(config.width, 4 * config.hidden)
        self.from_output = nn.Linear(config.width, 4 * config.hidden, bias=False)
        self.projection = nn.Linear(config.hidden, config.width, bias=False)

    def forward(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        cell, output = state
        outputs = []
        for from_input in self.from_input(x):
            i, candidate, f, o = (from_input + self.from_output(output)).chunk(4, -1)
            # TensorFlow adds a forget bias of 1 at run time, so the weights do not include it.
            cell = (f + 1).sigmoid() * cell + i.sigmoid() * candidate.tanh()
            cell = _clipped(cell, self.config.cell_clip)
            output = self.projection(o.sigmoid() * cell.tanh())
            output = _clipped(output, self.config.projection_clip)
            outputs.append(output)
        return torch.stack(outputs), (cell, output)


class ProjectedStack(nn.Module):
    def __init__(self, config: ElmoConfig) -> None:
        super().__init__()
        self.config = config
        self.layers = nn.ModuleList(ProjectedLSTM(config) for _ in range(config.depth))

    def forward(
        self, x: Tensor, states: list[State] | None = None
    ) -> tuple[list[Tensor], list[State]]:
        """(time, batch, width) in this stack's reading order, to each layer and its last state."""
        states = states or [
            (layer.get_buffer("start_cell"), layer.get_buffer("start_output"))
            for layer in self.layers
        ]
        outputs: list[Tensor] = []
        last_states = []
        for layer, state in zip(self.layers, states, strict=True):
            y, state = layer(x, state)
            # The first layer has no skip connection.
            x = y + x if outputs and self.config.skip_connections else y
            outputs.append(x)
            last_states.append(state)
        return outputs, last_states


class OriginalElmo(nn.Module):
    def __init__(self, config: ElmoConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = ByteEncoder(config)
        self.forward_stack = ProjectedStack(config)
        self.backward_stack = ProjectedStack(config)

    def forward(self, inputs: Inputs) -> Tensor:
        """Every layer, (layers, time, batch, 2 * width), with zeros for padding."""
        tokens = functional.embedding(inputs.rows, self.encoder(inputs.symbols))
        forward, _ = self.forward_stack(tokens)
        reversed_, _ = self.backward_stack(inputs.flip(tokens))
        halves = [(tokens, tokens), *zip(forward, map(inputs.flip, reversed_), strict=True)]
        return torch.stack([torch.cat(pair, -1) for pair in halves]) * inputs.mask[..., None]

    @torch.no_grad()
    def read_boundaries(self) -> None:
        """Sets each layer's start state, by reading the boundary token from a state of zeros."""
        symbols = ElmoTokenizer(self.config.symbols_per_word).spell([SENTENCE_START, SENTENCE_END])
        boundaries = self.encoder(torch.from_numpy(symbols))
        for stack, token in zip((self.forward_stack, self.backward_stack), boundaries, strict=True):
            for layer, state in zip(stack.layers, stack(token[None, None])[1], strict=True):
                layer.start_cell, layer.start_output = state


def _clipped(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else x.clamp(-limit, limit)
