"""Makes `koelmo senses build` quick, with a dictionary of one word."""

from contextlib import contextmanager
from unittest.mock import patch

from koelmo.senses.building import build, ranker
from koelmo.senses.building.labels import Example
from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.files import bundled_dictionary


@contextmanager
def building_from(texts, labels):
    dictionary = Dictionary(bundled_dictionary().look_up("은행"))
    entry_of = {"money": "71109", "nut": "71726"}
    uses = [
        Example(text, ("은행", "uninflected"), entry_of[label], (0,), text.index("은행"), True)
        for text, label in zip(texts, labels, strict=True)
    ]
    with (
        patch.object(build, "bundled_dictionary", return_value=dictionary),
        patch.object(build, "labelled_uses", return_value=uses),
        patch.object(build, "written_examples", return_value=[]),
        patch.object(ranker, "_STEPS", 100),
    ):
        yield
