"""One vector per morpheme of the Kiwi analyser.

The model reads the text as it was written, with its own tokens. Each morpheme then takes the mean
vector of the tokens that overlap its characters.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from koelmo.model import Embedder
from koelmo.model.arrays import Floats
from koelmo.model.embedding import span_vectors
from koelmo.model.folder import ModelFolder
from koelmo.model.options import Layer, Merge, Options
from koelmo.model.public import public
from koelmo.model.sharing import embedder_for
from koelmo.model.text.morphemes import Morpheme, analyse, morphemes_of
from koelmo.model.text.validation import checked_texts


@public("koelmo.downstream")
@dataclass(frozen=True, eq=False, slots=True)
class MorphemeEmbedding:
    """One text's morphemes. `vectors` is (morphemes, dim), or (layers, morphemes, dim)."""

    forms: list[str]
    tags: list[str]
    offsets: list[tuple[int, int]]  # in code points; a span can overlap others or be empty
    vectors: Floats


def embed_morphemes(
    texts: Iterable[str],
    embedder: Embedder | None = None,
    *,
    kiwi: Any = None,
    tokens: Iterable[Iterable[Any]] | None = None,
    layer: Layer = None,
    merge: Merge = "concat",
    alpha: float = 0.5,
    normalize: bool = False,
) -> list[MorphemeEmbedding]:
    """A vector for each morpheme of each text. The options are those of `Embedder.embed`.

    embedder: defaults to the bundled model.
    kiwi: your own `kiwipiepy.Kiwi`, for example one with a user dictionary.
    tokens: what `Kiwi.tokenize` returned for each text, if you have analysed them already.
    """
    options = Options(layer, merge, alpha, normalize=normalize)
    texts = checked_texts(texts)
    analyses = _analyses(texts, kiwi, tokens)
    embedder = embedder or embedder_for(ModelFolder(), "auto")
    embeddings = embedder.embed(texts, layer=layer, merge=merge, alpha=alpha)
    return [
        MorphemeEmbedding(
            forms=[morpheme.form for morpheme in morphemes],
            tags=[morpheme.tag for morpheme in morphemes],
            offsets=[(morpheme.start, morpheme.end) for morpheme in morphemes],
            vectors=options.scaled(
                span_vectors(embedding, [_written_span(m, text) for m in morphemes])
            ),
        )
        for text, morphemes, embedding in zip(texts, analyses, embeddings, strict=True)
    ]


def _analyses(
    texts: Sequence[str], kiwi: Any, tokens: Iterable[Iterable[Any]] | None
) -> list[list[Morpheme]]:
    if kiwi is not None and tokens is not None:
        raise ValueError("pass either kiwi or tokens, not both")
    if kiwi is not None:  # one text per call, since a Kiwi without worker threads refuses a list
        return [morphemes_of(kiwi.tokenize(text)) for text in texts]
    if tokens is None:
        return analyse(texts)

    try:
        analyses = [morphemes_of(of_one_text) for of_one_text in tokens]
    except (AttributeError, TypeError) as error:
        raise TypeError("tokens must hold one list of Kiwi's tokens per text") from error
    if len(analyses) != len(texts):
        raise ValueError(f"there are {len(texts)} texts, but {len(analyses)} lists of tokens")
    for index, (text, morphemes) in enumerate(zip(texts, analyses, strict=True)):
        if any(morpheme.end > len(text) for morpheme in morphemes):
            raise ValueError(
                f"tokens[{index}] reaches past the end of texts[{index}]. "
                "Pass exactly the text that Kiwi analysed."
            )
    return analyses


def _written_span(morpheme: Morpheme, text: str) -> tuple[int, int]:
    """An unwritten morpheme, such as the copula 이 in 의사다, takes the ending that implies it."""
    start, end = morpheme.start, morpheme.end
    if start < end:
        return start, end
    ends_its_word = not text[start : start + 1].strip()
    return (start - 1, start) if ends_its_word else (start, start + 1)
