"""Where a word stands in a text."""

import re
import unicodedata

from koelmo.model.embedding import Embedding

_AFTER_VOWEL = "[가는를]|[와로][는도]?|였[다고]"
_AFTER_CONSONANT = "[이은을]|(?:과|으?로)[는도]?"
_AFTER_EITHER = "[의도만]|(?:에|에서|에게|부터|까지|보다|처럼)[는도]?|입니다|이다|이었다|이라고"
PARTICLES = "|".join([_AFTER_VOWEL, _AFTER_CONSONANT, _AFTER_EITHER])
_FIRST_FINAL = "\u11a8"  # the jamo before it are vowels


def word_pattern(word: str) -> re.Pattern[str]:
    """Matches the word composed or decomposed, in any letter case."""
    forms = (re.escape(unicodedata.normalize(form, word.strip())) for form in ("NFC", "NFD"))
    return re.compile(f"(?:{'|'.join(forms)})(?![\u1160-\u11ff])", re.IGNORECASE)


def occurrences(
    word: str, text: str, embedding: Embedding, *, anywhere: bool = False
) -> list[tuple[int, int]]:
    """Those that are whole tokens, or that open a word with only a particle to follow.

    So 배 is found in 배를 and in 배가, however they were split, and not in 배우 or 선배. With
    `anywhere`, a text that has the word only inside longer ones gives those.
    """
    starts, ends = ({offsets[side] for offsets in embedding.offsets} for side in (0, 1))
    found = [match.span() for match in word_pattern(word).finditer(text)]
    whole = [
        (a, b) for a, b in found if a in starts and (b in ends or _is_before_particle(text, b))
    ]
    return found if anywhere and not whole else whole


def _is_before_particle(text: str, at: int) -> bool:
    """It must agree with the word's last sound, so 차이 is not 차 with a particle."""
    last_sound = unicodedata.normalize("NFD", text[at - 1])[-1]
    fitting = PARTICLES
    if "\u1161" <= last_sound <= "\u11ff":
        fitting = (
            f"{_AFTER_VOWEL if last_sound < _FIRST_FINAL else _AFTER_CONSONANT}|{_AFTER_EITHER}"
        )
    return bool(re.match(rf"(?:{fitting})(?!\w)", unicodedata.normalize("NFC", text[at : at + 16])))
