"""Converts a checkpoint to a model folder."""

import re
from pathlib import Path
from typing import Any

import torch

from koelmo.model.folder import CARD, CONFIG, HEADS, MODELS, TOKENIZER, WEIGHTS, Manifest
from koelmo.model.network.weights import weight_bytes
from koelmo.model.store import Files, checksums
from koelmo.training.errors import TrainingError
from koelmo.training.export.graphs import network_graphs
from koelmo.training.export.model_card import model_card
from koelmo.training.export.parity import check_parity
from koelmo.training.loop.checkpoint import Checkpoint
from koelmo.training.out_folder import CHECKPOINT, RUN, check_writable


def export(source: Path, out: Path, *, name: str | None, notes: str, overwrite: bool) -> Manifest:
    """`source` is a checkpoint, or the folder of the run that wrote it."""
    check_writable(out, overwrite=overwrite)
    places = (source, source / CHECKPOINT, source / RUN / CHECKPOINT)
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        raise TrainingError(f"{source}: there is no checkpoint here")
    return export_checkpoint(Checkpoint.load(path), out, name, notes)


def export_checkpoint(state: Checkpoint, out: Path, name: str | None, notes: str = "") -> Manifest:
    for parameter, value in state.parameters().items():
        if not torch.isfinite(value.half()).all():
            raise TrainingError(f"{parameter} is NaN or out of range. No model was written.")
    config = state.network.config
    weights = weight_bytes(state.network)
    files = {
        TOKENIZER: state.tokenizer.to_bytes(),
        WEIGHTS: weights,
        HEADS: weight_bytes(state.heads),
        **network_graphs(config, weights),
    }
    notes = f"{notes.strip()}\n\n{state.history.notes}".strip()
    history = state.history.model_dump(mode="json") | {"notes": notes}
    return write_model(out, name, files, network=config, training=history)


def write_model(out: Path, name: str | None, files: Files, **about: Any) -> Manifest:
    """`about` is for the manifest. Parity is checked first, so no bad model replaces a good one."""
    name = re.sub(r"[^\w.-]+", "-", name or out.resolve().name).strip("-") or "model"
    layer = about["network"].usual_layer
    manifest = Manifest(name=name, default_layer=layer, sha256=checksums(files), **about)
    contents = {**files, CARD: model_card(manifest).encode(), CONFIG: manifest.to_bytes()}
    check_parity(contents)
    MODELS.write(out, contents)
    return manifest
