"""`koelmo senses build`: a sense table for any model, from the bundled dictionary and labels."""

import logging
from pathlib import Path

import torch

from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, embedder_for, own_copy
from koelmo.senses.building.fitting import fit_table
from koelmo.senses.building.labels import labelled_uses, written_examples
from koelmo.senses.dictionary.entries import bundled_dictionary
from koelmo.senses.table.examples import dictionary_examples, encode
from koelmo.senses.table.layout import Layout, is_ambiguous
from koelmo.senses.table.sense_table import check_writable, write_table

logger = logging.getLogger(__name__)


def build_table(
    out: Path, model: ModelSource = None, *, device: DeviceChoice = "auto", overwrite: bool = False
) -> str:
    """Returns the model's id."""
    check_writable(out, overwrite=overwrite)
    copy, dictionary = own_copy(model), bundled_dictionary()
    ambiguous = [word for word, entries in dictionary.headwords.items() if is_ambiguous(entries)]
    examples = [
        *labelled_uses(dictionary),
        *written_examples(dictionary),
        *dictionary_examples(dictionary, ambiguous),
    ]
    logger.info("Embedding %s examples", f"{len(examples):,}")
    data = encode(examples, dictionary, embedder_for(copy, device))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        write_table(fit_table(data, Layout(dictionary)), copy, out)
    return copy.manifest.id
