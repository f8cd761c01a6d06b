"""A Hugging Face encoder as a baseline."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

from koelmo.evaluation.encoders import Encoder
from koelmo.model import Embedding
from koelmo.model.errors import TaskError

_BATCH_TEXTS = 32
_LONGEST = 512


def hugging_face_encoder(name: str) -> Encoder:
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModel.from_pretrained(name).eval()
    except (OSError, ValueError) as error:
        raise TaskError(
            f"the encoder {name} cannot be loaded: {str(error).splitlines()[0]}"
        ) from error

    @torch.inference_mode()
    def embed(texts: Sequence[str]) -> list[Embedding]:
        order, results = sorted(range(len(texts)), key=lambda row: len(texts[row])), {}
        for at in range(0, len(order), _BATCH_TEXTS):
            rows = order[at : at + _BATCH_TEXTS]
            inputs = tokenizer(
                [texts[row] for row in rows], padding=True, truncation=True, max_length=_LONGEST,
                return_offsets_mapping=True, return_tensors="pt",
            )  # fmt: skip
            offsets = inputs.pop("offset_mapping")
            layers = torch.stack(model(**inputs, output_hidden_states=True).hidden_states, dim=1)
            for row, spans, vectors in zip(rows, offsets, layers, strict=True):
                real = spans[:, 1] > spans[:, 0]  # special tokens and padding cover nothing
                kept = [(start, end) for start, end in spans[real].tolist()]
                results[row] = Embedding(
                    [texts[row][a:b] for a, b in kept], kept, vectors[:, real].numpy()
                )
        return [results[row] for row in range(len(texts))]

    views = [f"layer {layer}" for layer in range(model.config.num_hidden_layers + 1)]
    return Encoder(name, views, embed, best_view_only=True)
