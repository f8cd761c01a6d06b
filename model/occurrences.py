"""Where a word stands in a text."""

import re
import unicodedata

from koelmo.model.embedding import Embedding

_PARTICLE = re.compile(
    r"(?:[이가은는을를의에와과도만로]|에서|에게|으로|부터|까지|보다|처럼)[는도]?(?!\w)"
)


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
    return bool(_PARTICLE.match(unicodedata.normalize("NFC", text[at : at + 12])))
