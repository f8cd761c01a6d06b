"""A vocabulary list as an Anki deck."""

import html
import io
import re
import sqlite3
import time
import zlib
from collections.abc import Iterable
from contextlib import closing
from importlib.resources import files
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile

import genanki

from koelmo.senses.study.vocabulary import LEVEL_NAMES, Item

# Anki updates a note only if its guid, its type's id and the type's fields are the same.
_NOTE_TYPE_ID = 1_874_302_561
_FIELDS = [
    *("lemma", "origin", "pronunciation", "pos", "level", "meaning", "gloss"),
    *("english_definition", "place", "sentence", "unsure"),
]
_UNSURE_BELOW = 0.7  # as in page/words.js


def anki_deck(name: str, items: Iterable[Item]) -> bytes:
    front, back, style, credit = (
        (files(__package__) / "page" / file).read_text("utf-8")
        for file in ("anki-front.html", "anki-back.html", "anki.css", "credit.html")
    )
    card = {"name": "Meaning", "qfmt": front, "afmt": f"{back}<footer>{credit}</footer>"}
    fields = [{"name": field} for field in _FIELDS]
    note_type = genanki.Model(_NOTE_TYPE_ID, "koelmo", fields, [card], style)
    deck = genanki.Deck(2**32 + zlib.crc32(name.encode()), name, credit)
    for rank, item in enumerate(items):
        text, unsure = item.sentence, "unsure" * (item.gloss_confidence < _UNSURE_BELOW)
        before, word, after = text[: item.start], text[item.start : item.end], text[item.end :]
        given = {field: getattr(item, field) or "" for field in _FIELDS[:-2]}
        given |= {f: "" for f in ("gloss", "english_definition") if given[f] == item.meaning}
        values = list(map(_as_text, given.values()))
        values += [f"{_as_text(before)}<b>{_as_text(word)}</b>{_as_text(after)}", unsure]
        guid = genanki.guid_for("koelmo", item.entry, item.gloss_number or item.gloss)
        tags = [f"koelmo::{tag}" for tag in (LEVEL_NAMES[item.level], unsure) if tag]
        deck.add_note(genanki.Note(note_type, values, tags=tags, guid=guid, due=rank))

    # genanki's own `write_to_file` leaves a copy of the notes in the temporary folder.
    now, package = time.time(), io.BytesIO()
    with closing(sqlite3.connect(":memory:")) as db, ZipFile(package, "w", ZIP_DEFLATED) as zipped:
        genanki.Package(deck).write_to_db(db.cursor(), now, count(int(now * 1000)))
        db.commit()
        zipped.writestr("collection.anki2", db.serialize())
        zipped.writestr("media", "{}")
    return package.getvalue()


def _as_text(value: str) -> str:
    """Anki obeys HTML, [sound:…] and [latex], and parts its fields with a control character."""
    return re.sub(r"[\x00-\x1f]", " ", html.escape(value)).replace("[", "&#91;")
