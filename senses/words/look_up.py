"""`koelmo senses list`: the entries of a word as a user typed it."""

from pathlib import Path

from koelmo.model.errors import TaskError
from koelmo.model.text.morphemes import analyse, composed
from koelmo.senses.dictionary.entries import Entry
from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.dictionary.glossary import read_glossary
from koelmo.senses.words.compounds import words_in


def entries_of(typed: str, glossary: Path | None = None) -> list[Entry]:
    """Where the word has none, the error names the words that it may be a form of."""
    word, dictionary = " ".join(composed(typed).split()), bundled_dictionary()
    own = [sense.entry for sense in read_glossary(glossary, dictionary)] if glossary else []
    entries = dictionary.look_up(word) + [entry for entry in own if entry.word == word]
    if entries := entries or (dictionary.standard.look_up(word) if dictionary.standard else []):
        return entries
    uses = words_in(word, analyse([word])[0], dictionary)
    lemmas = ", ".join(dict.fromkeys(use.headword[0] for use in uses))
    raise TaskError(f"the dictionary has no word {word!r}." + (lemmas and f" It has: {lemmas}."))
