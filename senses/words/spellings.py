"""How a word can be written in a text. Kiwi does the conjugating."""

from collections.abc import Sequence

from koelmo.model.text.morphemes import joined

# Joining a stem to these gives every shape that it takes, such as 쓰, 써, 썼, 쓴, 쓸, 씀 and 씁.
_ENDINGS = [("어", "EC"), ("었", "EP"), ("ᆫ", "ETM"), ("ᆯ", "ETM"), ("ᆷ", "ETN"), ("ᆸ니다", "EF")]
_ENDINGS += [
    ("는", "ETM"),
    ("니", "EC"),
    ("고", "EC"),
    ("시", "EP"),
    ("세요", "EF"),
    ("어요", "EF"),
]
_ENDINGS += [("면", "EC"), ("려", "EC"), ("다", "EF"), ("지", "EC"), ("네", "EF")]
ANY_CONJUGATION = ("VV", "VA", "VV-I", "VA-I", "VV-R", "VA-R")


def conjugations(stem: str, tags: Sequence[str] = ANY_CONJUGATION) -> set[str]:
    """The stem with each kind of ending: 사는, 산, 살았 and so on."""
    return set(joined([[(stem, tag), ending] for tag in tags for ending in _ENDINGS]))


def stem_spellings(stem: str) -> set[str]:
    """The syllables that hold the stem, in each of its conjugations."""
    return {stem, *(form[: len(stem)] for form in conjugations(stem))}
