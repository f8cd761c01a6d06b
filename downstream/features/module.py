"""ELMo's learned mix of layers, as a torch module to put under your own network."""

from collections.abc import Iterable
from typing import Self

import torch
from torch import Tensor, nn

from koelmo.model.folder import ModelCopy
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.weights import load_network, weight_bytes
from koelmo.model.public import public
from koelmo.model.sharing import ModelSource, own_copy
from koelmo.model.text.alignment import Alignment
from koelmo.model.text.validation import checked_texts, checked_token_lists


@public("koelmo.downstream")
class ElmoModule(nn.Module):
    """vectors = dropout(scale * sum over layers of softmax(layer_weights) * layer).

    It starts as `Embedder`'s `layer="average"`. With `fine_tune`, the network learns too.
    """

    def __init__(
        self, model: ModelSource = None, *, fine_tune: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self._model, self._fine_tune = own_copy(model), fine_tune
        self._tokenizer = self._model.tokenizer()
        self.network = load_network(self._model).requires_grad_(fine_tune)
        self.dim = 2 * self.network.config.width
        self.layer_weights = nn.Parameter(torch.zeros(self.network.config.top_layer + 1))
        self.scale = nn.Parameter(torch.ones(()))
        self.dropout = nn.Dropout(dropout)
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.train(mode and self._fine_tune)  # frozen, it must not drop its inputs
        return self

    def forward(
        self, texts: Iterable[str] | None = None, *, tokens: Iterable[Iterable[str]] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Texts, or your own tokens, to vectors (batch, tokens, dim) and a mask (batch, tokens)."""
        if texts is not None and tokens is None:
            split = [(text, self._tokenizer.split(text)) for text in checked_texts(texts)]
            alignments = [Alignment(text, pieces, pieces.offsets) for text, pieces in split]
        elif tokens is not None and texts is None:
            given = checked_token_lists(tokens)
            alignments = [Alignment.by_given(g, self._tokenizer.split_given(g)) for g in given]
        else:
            raise TypeError("pass either texts or tokens")

        lengths = torch.tensor(
            [len(a.offsets) for a in alignments], dtype=torch.long, device=self.scale.device
        )
        mask = (
            torch.arange(max(lengths.tolist(), default=0), device=lengths.device) < lengths[:, None]
        )
        vectors = self.scale.new_zeros(*mask.shape, self.dim)
        if filled := [row for row, aligned in enumerate(alignments) if aligned.tokens.spellings]:
            inputs = Inputs.of_tokens([alignments[row].tokens for row in filled], self._tokenizer)
            layers = self.network(inputs.to(self.scale.device))
            mixed = self.scale * torch.einsum("l,ltbd->btd", self.layer_weights.softmax(0), layers)
            if tokens is not None:
                mixed = (
                    self._averaging([alignments[row] for row in filled], mask.shape[1], mixed)
                    @ mixed
                )
            vectors[filled] = mixed.to(vectors.dtype)
        return self.dropout(vectors), mask

    @staticmethod
    def _averaging(alignments: list[Alignment], units: int, mixed: Tensor) -> Tensor:
        """(batch, units, pieces): each unit's share of each piece."""
        shares = torch.zeros(len(mixed), units, mixed.shape[1])
        for share, aligned in zip(shares, alignments, strict=True):
            counts = torch.from_numpy(aligned.token_counts())
            unit = torch.repeat_interleave(counts)  # of each piece
            share[unit, torch.arange(len(unit))] = 1 / counts[unit]
        return shares.to(mixed)


def tuned_model(module: ElmoModule) -> ModelCopy:
    return ModelCopy(module._model, weight_bytes(module.network))
