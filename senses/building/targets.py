"""What the examples say, as arrays with an item for each use. A spot has a use for each rival."""

import zlib

import numpy as np
from scipy import sparse

from koelmo.model.arrays import Ids
from koelmo.senses.building.encoding import EncodedExamples
from koelmo.senses.table.groups import Groups
from koelmo.senses.table.layout import Layout


class Targets:
    def __init__(self, data: EncodedExamples, layout: Layout) -> None:
        self.spots = Groups(np.array(list(map(len, data.spots))))
        self.headwords = [headword for spot in data.spots for headword in spot]
        self.word: Ids = np.array([layout.word_of[headword] for headword in self.headwords])
        examples = [data.examples[spot] for spot in self.spots.group.tolist()]
        places, is_exact = [], []
        for example, headword in zip(examples, self.headwords, strict=True):
            entry = example.entry if headword == example.headword else None
            of_entry = layout.places_of(headword, entry)
            named = [of_entry[gloss] for gloss in example.glosses] if entry else []
            places.append(named or list(of_entry))
            is_exact.append(bool(named) or len(of_entry) == 1)
        self.is_exact = np.array(is_exact)  # and otherwise only the entry is known
        fits = Groups(np.array(list(map(len, places))))
        rows = layout.words.starts[self.word][fits.group] + np.concatenate(places)
        self.row: Ids = rows[fits.starts]  # the one that fits best
        shares = np.where((fits.place == 0) & self.is_exact[fits.group], 1.5, 1.0)
        # (uses, rows): each row that fits, with its share of the use
        self.shares = sparse.csr_array(
            (shares / fits.sum(shares)[fits.group], (fits.group, rows)),
            (len(places), len(layout.gloss)),
            np.float32,
        )
        self.fits_none = layout.is_none[self.row]
        self.is_labelled = np.array([example.start is not None for example in examples])
        self.is_random = np.array([example.is_random for example in examples])
        # From 0 to 1, and the same for all the uses of one text.
        self.draw = np.array([zlib.crc32(example.text.encode()) for example in examples]) / 2**32

    def by_word(self, uses: Ids) -> list[Ids]:
        order = uses[np.argsort(self.word[uses], kind="stable")]
        return np.split(order, np.flatnonzero(np.diff(self.word[order])) + 1)
