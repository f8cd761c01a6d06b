"""A spaCy tokenizer that uses Kiwi, since spaCy's own Korean tokenizer needs MeCab."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from koelmo.model.text.morphemes import Morpheme, analyse
from koelmo.model.text.validation import checked_texts

# Kiwi's tags, by their longest listed prefix, as Universal Dependencies has them for Korean.
_UNIVERSAL_TAGS = {
    **dict.fromkeys(["N", "XR", "XSN", "SH"], "NOUN"),
    **dict.fromkeys(["VX", "VCP", "EP"], "AUX"),
    **dict.fromkeys(["VV", "XSV"], "VERB"),
    **dict.fromkeys(["VA", "VCN", "XSA"], "ADJ"),
    **dict.fromkeys(["MA", "XSM"], "ADV"),
    **dict.fromkeys(["MAJ", "JC"], "CCONJ"),
    **dict.fromkeys(["NR", "SN", "W_SERIAL"], "NUM"),
    **dict.fromkeys(["SW", "W"], "SYM"),
    **dict.fromkeys(["E", "XPN"], "PART"),
    **{"NNP": "PROPN", "NP": "PRON", "MM": "DET", "IC": "INTJ", "J": "ADP", "EC": "SCONJ"},
    **{"S": "PUNCT", "SL": "X", "": "X"},
}


@dataclass
class _Token:
    start: int
    end: int
    morphemes: list[Morpheme] = field(default_factory=list)
    space_after: bool = False


class KiwiTokenizer(DummyTokenizer):  # the base class adds saving for a tokenizer with no state
    """One token per morpheme. Morphemes that share characters form one: 했 is 하+었, VV+EP."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        [morphemes] = analyse(checked_texts([text]))
        tokens = _with_gaps_filled(_without_overlaps(morphemes), text)
        words = [text[token.start : token.end] for token in tokens]
        return Doc(
            self.vocab,
            words=words,
            spaces=[token.space_after for token in tokens],
            tags=["+".join(m.tag for m in token.morphemes) or "_SP" for token in tokens],
            pos=[_part_of_speech(t, word) for t, word in zip(tokens, words, strict=True)],
            lemmas=[
                "+".join(m.form for m in token.morphemes) or word
                for token, word in zip(tokens, words, strict=True)
            ],
        )


def _part_of_speech(token: _Token, word: str) -> str:
    """That of its first morpheme that is written."""
    if not (written := [m for m in token.morphemes if m.start < m.end]):
        return "SPACE" if word.isspace() else "X"
    return _UNIVERSAL_TAGS[max(filter(written[0].tag.startswith, _UNIVERSAL_TAGS), key=len)]


def _without_overlaps(morphemes: Iterable[Morpheme]) -> list[_Token]:
    """A morpheme of no width joins the one that follows it."""
    tokens: list[_Token] = []
    for morpheme in sorted(morphemes, key=lambda morpheme: morpheme.start):
        if not tokens or morpheme.start >= tokens[-1].end > tokens[-1].start:
            tokens.append(_Token(morpheme.start, morpheme.end))
        tokens[-1].end = max(tokens[-1].end, morpheme.end)
        tokens[-1].morphemes.append(morpheme)
    return [token for token in tokens if token.start < token.end]


def _with_gaps_filled(tokens: list[_Token], text: str) -> list[_Token]:
    """A Doc must spell its text exactly, so white space beyond a single space becomes a token."""
    filled, position = [], 0
    for token in tokens:
        if position < token.start:
            filled.append(_Token(position, token.start))
        filled.append(token)
        position = token.end
        if text.startswith(" ", position):
            token.space_after = True
            position += 1
    if position < len(text):
        filled.append(_Token(position, len(text)))
    return filled
