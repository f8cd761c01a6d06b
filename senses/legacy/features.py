"""What a table of version 1 knows of a use: its vectors, and the words around it."""

import zlib
from collections.abc import Sequence

import numpy as np

from koelmo.model import Embedder
from koelmo.model.arrays import Floats, unit_length
from koelmo.model.text.morphemes import Morpheme
from koelmo.senses.words.uses import Use

_CONTENT_TAGS = frozenset({"NNG", "NNP", "VV", "VA", "XR", "SL", "NP"})
_USE_TAGS = ("NNG", "NNP", "NNB", "VV", "VA", "VX")
_KINDS = (
    "NNP",
    "NNG",
    "NN",
    "J",
    "E",
    "V",
    "X",
    "SN",
    "S",
    "",
)  # by the first that a tag starts with
_REACH = 8  # morphemes on each side
_NONE = Morpheme("", "", -1, -1, 0.0)


def use_features(
    texts: Sequence[str], uses: Sequence[Sequence[Use]], embedder: Embedder
) -> tuple[Floats, Floats]:
    """For each text's uses in order, their context vectors and their shapes."""
    contexts, shapes = [], []
    for embedding, some in zip(embedder.embed_before_prototypes(texts), uses, strict=True):
        layers, offsets = embedding.vectors, np.array(embedding.offsets)
        at = np.array([[u.start, u.end - 1, *(m.start for m in _nearest_content(u))] for u in some])
        rows = (np.searchsorted(offsets[:, 0], at, side="right") - 1).clip(min=0)
        first, last, words = rows[:, 0], rows[:, 1], layers[0, :, : embedder.dim // 2]
        content = [m.start for m in some[0].morphemes if m.tag in _CONTENT_TAGS]
        tokens = np.arange(len(offsets))
        distances = np.maximum(first[:, None] - tokens, tokens - last[:, None])
        bag = np.where(np.isin(offsets[:, 0], content) & (distances > 0), 0.95**distances, 0)
        *lower, top = unit_length(layers[1:, first] + layers[1:, last])
        neighbours = unit_length(words[rows[:, 2:]] * (at[:, 2:, None] >= 0)).swapaxes(0, 1)
        bags = unit_length(bag @ words), unit_length(bag @ layers[-1])
        contexts.append(np.hstack([*lower, 1.5 * top, *neighbours, *bags], dtype=np.float32))
        alike = [offsets[first, 0] == at[:, 0], offsets[last, 1] == at[:, 1] + 1, first == last]
        shapes.append(np.column_stack([list(map(_shape, some)), *alike]))
    return np.concatenate(contexts), np.concatenate(shapes, dtype=np.float32)


def collocations(use: Use) -> dict[int, float]:
    """The morphemes around a use as hashed features of its lemma, each with its strength."""
    before, after = _at(use, use.first - 1), _at(use, use.last + 1)
    content_before, content_after = _nearest_content(use)
    features = {
        f"tag {use.tag}": 1.0,
        f"-1 {before.form} {before.tag}": 1.0,
        f"+1 {after.form} {after.tag}": 1.0,
        f"-1 {before.tag} {before.end >= use.start}": 0.7,
        f"+1 {after.tag} {0 <= after.start <= use.end}": 0.7,
        f"-2 {_at(use, use.first - 2).form}": 0.5,
        f"+2 {_at(use, use.last + 2).form}": 0.5,
        f"< {content_before.form}": 1.0,
        f"> {content_after.form}": 1.0,
    }
    features |= {m.form: 0.6 for side in _content_around(use) for m in side}
    lemma = zlib.crc32(" ".join(use.headword).replace(" uninflected", " noun").encode())
    return {zlib.crc32(name.encode(), lemma): strength for name, strength in features.items()}


def _at(use: Use, place: int) -> Morpheme:
    return use.morphemes[place] if 0 <= place < len(use.morphemes) else _NONE


def _content_around(use: Use) -> list[list[Morpheme]]:
    """On each side, nearest first."""
    sides = (use.morphemes[: use.first][::-1], use.morphemes[use.last + 1 :])
    return [[m for m in side[:_REACH] if m.tag in _CONTENT_TAGS] for side in sides]


def _nearest_content(use: Use) -> list[Morpheme]:
    return [side[0] if side else _NONE for side in _content_around(use)]


def _shape(use: Use) -> list[float]:
    before, after = _at(use, use.first - 1), _at(use, use.last + 1)
    shape = [float(use.tag == tag) for tag in _USE_TAGS]
    for other, joined in ((before, before.end >= use.start), (after, 0 <= after.start <= use.end)):
        its_kind = next(kind for kind in _KINDS if other.tag.startswith(kind))
        shape += [kind == its_kind for kind in _KINDS]
        shape += [joined, joined and len(other.form) == 1, other.log_probability / 10]
    one_syllable = len(use.headword[0]) == 1 + (use.headword[1] == "verb")
    return [*shape, one_syllable, use.first < use.last, _at(use, use.first).log_probability / 10]
