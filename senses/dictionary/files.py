"""The dictionaries as files: JSON or text, compressed by Zstandard, which unpacks quickly."""

from functools import cache, lru_cache
from pathlib import Path

import orjson
from zstandard import compress, decompress

from koelmo.senses.dictionary.dictionary import Dictionary
from koelmo.senses.dictionary.entries import Entry, IdiomPattern
from koelmo.senses.dictionary.standard import StandardDictionary

BUNDLED = Path(__file__).parents[1] / "bundled"
LEARNERS, STANDARD, EXAMPLES = "dictionary.json.zst", "standard.txt.zst", "examples.json.zst"

Examples = dict[str, list[list[str]]]  # by entry id, and then by gloss


def compressed(content: bytes) -> bytes:
    return compress(content, level=19)


def dictionary_file(dictionary: Dictionary) -> bytes:
    content = {
        "entries": list(map(tuple, dictionary.entries)),
        "variants": dictionary.variants,
        "shared_forms": dictionary.shared_forms,
        "respellings": dictionary.respellings,
        "idioms": list(map(tuple, dictionary.idioms)),
    }
    return compressed(orjson.dumps(content))


@lru_cache(2)
def read_dictionary(content: bytes) -> Dictionary:
    parts = orjson.loads(decompress(content))
    return Dictionary(
        map(Entry._make, parts["entries"]),
        variants=parts["variants"],
        shared_forms=parts["shared_forms"],
        respellings=parts["respellings"],
        idioms=map(IdiomPattern._make, parts["idioms"]),
        standard=_bundled_standard(),
    )


@cache
def bundled_dictionary() -> Dictionary:
    return read_dictionary((BUNDLED / LEARNERS).read_bytes())


def bundled_examples() -> Examples:
    examples: Examples = orjson.loads(decompress((BUNDLED / EXAMPLES).read_bytes()))
    return examples


@cache
def _bundled_standard() -> StandardDictionary:
    return StandardDictionary(decompress((BUNDLED / STANDARD).read_bytes()))
