"""Folds odd forms of characters into the ones that people type: ＫＢＳ into KBS, and ﾻ into ㅋ.

NFKC would do most of this, but it also joins ㅋㅋㅠㅠ into ᄏ큐ᅲ, and turns one character into
several, which then have no offsets of their own. So a tokenizer stores a table of single
characters, as its normalizer. A tokenizer whose normalizer is plain NFC folds nothing.
"""

import json
import sys
import unicodedata

from tokenizers import normalizers

Folds = dict[int, str]  # as `str.translate` takes it

_VARIANT_KINDS = ("<wide>", "<narrow>", "<small>", "<font>")  # Unicode's decomposition tags
_CONJOINING_JAMO = range(0x1100, 0x1200)
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)  # invisible: ❤ with one is still ❤


def usual_folds() -> Folds:
    """The table that a new tokenizer gets."""
    folds = dict.fromkeys(_VARIATION_SELECTORS, "")
    for code in range(sys.maxunicode + 1):
        kind, *parts = unicodedata.decomposition(chr(code)).split() or [""]
        if kind in _VARIANT_KINDS and not (plain := chr(int(parts[0], 16))).isspace():
            folds[code] = plain
    letters = {unicodedata.name(letter): letter for letter in map(chr, range(0x3131, 0x3164))}
    for code in _CONJOINING_JAMO:  # HANGUL CHOSEONG KHIEUKH is typed as HANGUL LETTER KHIEUKH
        if letter := letters.get(f"HANGUL LETTER {unicodedata.name(chr(code)).split()[-1]}"):
            folds[code] = letter
    return folds


def fold(text: str, folds: Folds) -> str:
    """Composing comes first, so that only the jamo that belong to no syllable are folded."""
    return unicodedata.normalize("NFC", text).translate(folds)


def as_normalizer(folds: Folds) -> normalizers.Normalizer:
    replacements = [normalizers.Replace(chr(odd), plain) for odd, plain in sorted(folds.items())]
    return normalizers.Sequence([normalizers.NFC(), *replacements]) if folds else normalizers.NFC()


def folds_of(normalizer: normalizers.Normalizer) -> Folds:
    _, *replacements = json.loads(normalizer.__getstate__()).get("normalizers", [None])
    return {ord(step["pattern"]["String"]): step["content"] for step in replacements}
