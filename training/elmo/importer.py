"""`koelmo import-elmo`: bilm-tf's two files to an ordinary model folder."""

from pathlib import Path

from koelmo.model.folder import WEIGHTS, Manifest
from koelmo.model.network.weights import weight_bytes
from koelmo.training.elmo.graphs import elmo_graphs
from koelmo.training.elmo.options import read_options
from koelmo.training.elmo.weights import read_network
from koelmo.training.export.exporter import write_model
from koelmo.training.out_folder import check_writable


def import_elmo(
    options: Path, weights: Path, out: Path, *, name: str | None = None, overwrite: bool = False
) -> Manifest:
    check_writable(out, overwrite=overwrite)
    network = read_network(weights, read_options(options))
    config, content = network.config, weight_bytes(network)
    del network  # the parity check loads its own
    files = {WEIGHTS: content, **elmo_graphs(config, content)}
    return write_model(out, name, files, network=config)
