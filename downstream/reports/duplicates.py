"""Finds near-duplicate texts, which inflate held-out scores and often carry contradicting labels.

Two texts are near-duplicates if they are equal apart from spacing, punctuation, letter case and
repeated characters, or if the Jaccard similarity of their character trigrams is high. MinHash with
locality-sensitive hashing proposes the candidates, so the cost grows linearly with the texts.
"""

import hashlib
import logging
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from koelmo.formats.labelled_texts import LabelledRow
from koelmo.model.arrays import Ids

logger = logging.getLogger(__name__)

_MIN_JACCARD = 0.75
_BANDS, _HASHES_PER_BAND = 20, 4  # a pair at the minimum is proposed with probability 0.9995
_CANDIDATES_PER_BUCKET = 4
_MULTIPLIERS = np.random.default_rng(0).integers(
    2**63, size=(_BANDS * _HASHES_PER_BAND, 1), dtype=np.uint64
) * np.uint64(2) + np.uint64(1)
_CONFLICTS_LOGGED = 5

_DECORATION = regex.compile(r"[\s\p{P}\p{Cf}~^]+")
_REPEATED = regex.compile(r"(\D)\1+")


Conflict = tuple[LabelledRow, LabelledRow]
Digests = NDArray[np.uint64]


class Duplicates:
    def __init__(self, texts: Sequence[str]) -> None:
        first_rows: dict[str, int] = {}
        # For each text, the first one with the same normal form.
        self._originals = [first_rows.setdefault(_normal_form(t), r) for r, t in enumerate(texts)]
        self._similar = _similar_pairs(first_rows)

    def pairs(self) -> list[tuple[int, int]]:
        """Indices of near-duplicates, the earlier first. Copies are paired with their original."""
        copies = [(first, row) for row, first in enumerate(self._originals) if first != row]
        return sorted(copies + self._similar)

    def groups(self) -> Ids:
        """A number per text, which it shares with its near-duplicates and with theirs.

        Texts made from one template can chain into a single group that leaves nothing to score
        on, so a group stops growing at a tenth of the distinct texts.
        """
        members = {row: [row] for row in self._originals}
        largest = max(len(members) // 10, 5)
        for first, second in self._similar:
            one, other = sorted((members[first], members[second]), key=len)
            if one is not other and len(one) + len(other) <= largest:
                other += one
                members.update(dict.fromkeys(one, other))
        return np.array([members[row][0] for row in self._originals], np.int64)

    def conflicts(
        self,
        examples: Sequence[LabelledRow],
        disagree: Callable[[int, int], bool] | None = None,
    ) -> list[Conflict]:
        """The near-duplicates whose labels differ, or for whose indices `disagree` holds."""
        disagree = disagree or (lambda a, b: set(examples[a].labels) != set(examples[b].labels))
        return [(examples[a], examples[b]) for a, b in self.pairs() if disagree(a, b)]


def warn_of_conflicts(conflicts: Sequence[Conflict]) -> None:
    def named(example: LabelledRow) -> str:
        labels = ", ".join(map(repr, example.labels[:5])) or "no label"
        return f"line {example.line} {example.text[:40]!r} ({labels})"

    if conflicts:
        logger.warning(
            "Near-duplicate texts have different labels (%s):%s",
            f"{len(conflicts):,} pairs" if len(conflicts) > 1 else "1 pair",
            "".join(f"\n  {named(a)} and {named(b)}" for a, b in conflicts[:_CONFLICTS_LOGGED]),
        )


def digests(texts: Sequence[str]) -> Digests:
    """A task keeps these, to know its examples again without holding them."""
    hashes = (hashlib.sha256(_normal_form(text).encode()).digest()[:8] for text in texts)
    return np.frombuffer(b"".join(hashes), "<u8")


def note_of_fitted(fitted_on: Digests | None, texts: Sequence[str]) -> str:
    """Warns of scored texts that the task was fitted on. Returns that as a report's sentence."""
    if fitted_on is None or not (seen := np.isin(digests(texts), fitted_on).sum()):
        return ""
    note = (
        f"The task was fitted on {seen:,} of these {len(texts):,} texts, "
        "so it scores better on those than it will on new ones."
    )
    logger.warning("%s", note)
    return f" {note}"


def _normal_form(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _REPEATED.sub(r"\1", _DECORATION.sub("", folded)) or folded.strip()


def _similar_pairs(rows: dict[str, int]) -> list[tuple[int, int]]:
    trigrams = {row: _trigram_hashes(form) for form, row in rows.items() if len(form) > 3}
    if not trigrams:
        return []
    signatures = np.array([(_MULTIPLIERS * hashes).min(1) for hashes in trigrams.values()])
    bands = signatures.reshape(-1, _BANDS, _HASHES_PER_BAND).sum(2).T
    numbers = np.array(list(trigrams))
    candidates: set[tuple[int, int]] = set()
    for buckets in bands:
        order = np.argsort(buckets, kind="stable")
        for gap in range(1, _CANDIDATES_PER_BUCKET + 1):
            first, second = order[:-gap], order[gap:]
            same = buckets[first] == buckets[second]
            pairs = zip(numbers[first[same]].tolist(), numbers[second[same]].tolist(), strict=True)
            candidates.update(pairs)
    return sorted(
        (a, b) for a, b in candidates if _jaccard(trigrams[a], trigrams[b]) >= _MIN_JACCARD
    )


def _trigram_hashes(form: str) -> NDArray[np.uint64]:
    points = np.frombuffer(form.encode("utf-32-le"), np.uint32).astype(np.uint64)
    mixed = np.unique(points[:-2] << 42 | points[1:-1] << 21 | points[2:]) * _MULTIPLIERS[0]
    hashes: NDArray[np.uint64] = mixed ^ (mixed >> 32)
    return hashes


def _jaccard(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared)
