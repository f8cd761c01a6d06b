"""Whether a space stood where a line wrapped. Korean may wrap between any two syllables.

Some programs always draw that space, LibreOffice only where it fits, and Chromium never. Where the
page does not tell, Kiwi does.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from koelmo.formats.documents.pdf.lines import Line

_HYPHEN = re.compile(r"\S[-\u00ad\u2010/]$")
_SYLLABLE = re.compile("[가-힣\u3040-\u30ff\u4e00-\u9fff]")
_WORDS_READ = 3  # on each side


def spaces_at(wraps: Sequence[tuple[Line, Line]]) -> Iterator[bool]:
    rooms = sorted(above.room for above, _ in wraps if above.text.endswith(" "))
    room_for_space = rooms[len(rooms) // 10] - 0.05 if 5 * len(rooms) > len(wraps) else math.inf
    keeps_words = 5 * sum(above.room > 1.6 for above, _ in wraps) > len(wraps)
    for above, below in wraps:
        last, first = above.text[-1], below.text[0]
        syllables = len(_SYLLABLE.findall(last + first))
        # The next syllable would have fitted, and no punctuation held it back.
        had_room = above.room > 1.05 and bool(re.match("[가-힣]{2}", below.text))
        if last == " " or above.room > room_for_space or _HYPHEN.search(above.text):
            yield last == " "
        elif last in ".,?!:;" or first in "0123456789‘“\"'" or not syllables:
            yield True
        else:
            yield (syllables == 2 and (keeps_words or had_room)) or _kiwi_spaces(
                above.text, below.text
            )


def _kiwi_spaces(above: str, below: str) -> bool:
    from koelmo.model.text.morphemes import kiwi

    before = above.rstrip(")\"'’”").split()[-_WORDS_READ:]  # Kiwi puts no space after these
    after = below.split()[:_WORDS_READ]
    words = kiwi().space(" ".join(before) + " ".join(after)).split()
    return sum(map(len, before)) in accumulate(map(len, words))
