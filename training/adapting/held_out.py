"""Bits per character on a run's held-out sentences, for the model before it and the one after."""

from pathlib import Path

from koelmo.model.embedder import Embedder
from koelmo.model.folder import TOKENIZER, ModelFolder
from koelmo.model.inspection.bits_per_character import bits_and_characters
from koelmo.model.text.tokenizer import Tokenizer
from koelmo.training.data.corpus import Corpus
from koelmo.training.loop.checkpoint import History
from koelmo.training.out_folder import CORPUS, RUN


def held_out_bits(folder: ModelFolder, corpus: Corpus) -> float | None:
    """None if the corpus is too small to have held any out."""
    texts = ("".join(corpus.written(corpus.held_out[n])) for n in corpus.held_out_sample())
    bits, characters = bits_and_characters(folder, Embedder(folder, "cpu", 1), texts).sum(0)
    return float(bits / characters) if characters else None


def bits_before_and_after(out: Path) -> tuple[float | None, float | None]:
    """Of the finished run in `out`. Both are None unless it continued another model."""
    folder = ModelFolder(out)
    if not (adaptation := History.model_validate(folder.manifest.training).adaptation):
        return None, None
    corpus = Corpus(out / RUN / CORPUS, Tokenizer.from_bytes(folder.read(TOKENIZER)))
    return adaptation.bits_per_character_before, held_out_bits(folder, corpus)
