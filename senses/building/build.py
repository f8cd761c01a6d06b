"""`koelmo senses build`: a sense table for any model, from the bundled dictionary and labels."""

import logging
from pathlib import Path

import torch

from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, embedder_for, own_copy
from koelmo.senses.building.encoding import encode
from koelmo.senses.building.fitting import fit_table
from koelmo.senses.building.labels import dictionary_examples, labelled_uses, written_examples
from koelmo.senses.dictionary.files import bundled_dictionary
from koelmo.senses.table_folder import check_writable, write_table
from koelmo.senses.words.locator import Locator

logger = logging.getLogger(__name__)


def build_table(
    out: Path, model: ModelSource = None, *, device: DeviceChoice = "auto", overwrite: bool = False
) -> str:
    """Returns the model's id."""
    check_writable(out, overwrite=overwrite)
    copy, dictionary = own_copy(model), bundled_dictionary()
    examples = [*dictionary_examples(dictionary), *written_examples(), *labelled_uses()]
    logger.info("Embedding %s examples", f"{len(examples):,}")
    data = encode(examples, Locator(dictionary), embedder_for(copy, device))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        write_table(fit_table(data, dictionary), dictionary, copy, out)
    return copy.manifest.id
