"""`koelmo import-elmo`: bilm-tf's two files to an ordinary model folder."""

from pathlib import Path

from koelmo.model.config import ElmoConfig
from koelmo.model.folder import WEIGHTS, Manifest
from koelmo.model.network.weights import weight_bytes
from koelmo.model.store import checksums
from koelmo.training.elmo.graphs import elmo_graphs
from koelmo.training.elmo.options import read_options
from koelmo.training.elmo.weights import read_network
from koelmo.training.export.exporter import write_model
from koelmo.training.out_folder import check_writable, model_name


def import_elmo(
    options: Path, weights: Path, out: Path, *, name: str | None = None, overwrite: bool = False
) -> Manifest:
    check_writable(out, overwrite=overwrite)
    config, files = _converted(options, weights)
    layers = config.top_layer + 1
    manifest = Manifest(
        name=model_name(name, out),
        network=config,
        default_layer=[1 / layers] * layers,  # where ELMo's learned mix starts
        sha256=checksums(files),
    )
    write_model(out, manifest, files, _card(manifest.id, config))
    return manifest


def _converted(options: Path, weights: Path) -> tuple[ElmoConfig, dict[str, bytes]]:
    network = read_network(weights, read_options(options))
    content = weight_bytes(network)
    return network.config, {WEIGHTS: content, **elmo_graphs(network.config, content)}


def _card(model_id: str, config: ElmoConfig) -> str:
    return f"""\
# {model_id}

An original ELMo model, imported from bilm-tf's files. Their licence and credits still apply.

- {2 * config.width} numbers per word. The default is the average of layers 0 to {config.depth}.
- {config.depth} layer(s) per direction, of {config.hidden} LSTM cells projected to {config.width}.
- Words are split on white space and cut after {config.symbols_per_word - 2} UTF-8 bytes.
- Every text starts from the same state, so no result depends on an earlier call.
- It has no language-model heads, so it cannot be trained further or generate text.
"""
