"""A token's vector with no context: a character CNN with highways, joined with a word table."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from koelmo.model.config import NetworkConfig
from koelmo.model.text.characters import PADDING, SYMBOL_COUNT


class Highway(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.transform = nn.Linear(dim, dim)
        self.gate = nn.Linear(dim, dim)
        nn.init.constant_(self.gate.bias, -1.0)

    def forward(self, x: Tensor) -> Tensor:
        gate = self.gate(x).sigmoid()
        result: Tensor = x + gate * (self.transform(x).relu() - x)
        return result


class TokenEncoder(nn.Module):
    table: Tensor  # (pieces, word_dim) skip-gram vectors in int8; zeros for an unknown piece

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("table", torch.zeros(config.pieces, config.word_dim, dtype=torch.int8))
        self.symbols = nn.Embedding(SYMBOL_COUNT, config.symbol_dim, padding_idx=PADDING)
        self.filters = nn.Linear(config.filter_width * config.symbol_dim, config.filters)
        self.highways = nn.Sequential(*(Highway(config.filters) for _ in range(config.highways)))
        self.from_characters = nn.Linear(config.filters, config.width)
        self.from_word = nn.Linear(config.word_dim, config.width, bias=False)
        self.norm = nn.LayerNorm(config.width, config.layer_norm_epsilon)
        nn.init.orthogonal_(self.from_word.weight, gain=config.word_dim**0.5 / 2)

    def words(self, piece_ids: Tensor) -> Tensor:
        """Unit-length word vectors, (..., word_dim)."""
        return functional.normalize(self.table[piece_ids].float(), dim=-1)

    def forward(self, symbols: Tensor, words: Tensor) -> Tensor:
        """(tokens, longest spelling) and (tokens, word_dim) to (tokens, width)."""
        characters = self.highways(self._convolve(symbols))
        result: Tensor = self.norm(
            (self.from_characters(characters) + self.from_word(words)).float()
        )
        return result

    def _convolve(self, symbols: Tensor) -> Tensor:
        # One window starts at each real symbol, so padding costs nothing and changes nothing.
        real = symbols != PADDING
        width = self.config.filter_width
        windows = functional.pad(symbols, (0, width - 1), value=PADDING).unfold(1, width, 1)[real]
        responses = self.filters(self.symbols(windows).flatten(1)).float()
        # Max pooling over each token's own windows, which are consecutive rows of `responses`.
        counts = real.sum(1)
        every_window = torch.arange(len(responses), device=symbols.device)
        first_windows = counts.cumsum(0) - counts
        return functional.embedding_bag(every_window, responses, first_windows, mode="max").relu()
