"""Original ELMo at its published sizes, with random weights: the import's memory, and speed."""

import tempfile
from pathlib import Path

from benchmarks.common import (
    KOELMO,
    SCRATCH,
    measured,
    parser,
    print_markdown,
    seconds,
    spread,
    unseen_sentences,
)
from benchmarks.peers import koelmo_in_torch
from koelmo.model import Embedder
from koelmo.model.folder import ModelFolder
from tests import elmo_files

FILTERS = [[1, 32], [2, 32], [3, 64], [4, 128], [5, 256], [6, 512], [7, 1024]]
SIZES = {"1024/128": (1024, 128, 1, 512), "4096/512": (4096, 512, 2, 128)}


def main() -> None:
    given, rows = parser(__doc__).parse_args(), []
    for name, (cells, width, highways, count) in SIZES.items():
        texts = unseen_sentences(given.data)[:count]
        options = elmo_files.options(
            filters=FILTERS,
            highways=highways,
            characters=50,
            dim=cells,
            projection_dim=width,
            cell_clip=3,
            proj_clip=3,
        )
        options["char_cnn"]["embedding"]["dim"] = 16
        with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
            files, out = elmo_files.write(Path(scratch), options), Path(scratch) / "model"
            _, peak = measured([*KOELMO, "import-elmo", *files, "--out", out])
            eager = koelmo_in_torch(ModelFolder(out), "cpu")
            size = min((16, 32, 64, 128), key=lambda size: seconds(eager, texts, size))
            ours, theirs = [], []
            for _ in range(3):
                ours.append(count / seconds(Embedder.load(out, "cpu").embed, texts))
                theirs.append(count / seconds(eager, texts, size))
        rows.append([name, f"{peak:,.0f}", spread(ours), spread(theirs)])
    print_markdown(["Size", "Import's peak, MB", "Sentences/s, onnxruntime", "Eager torch"], rows)


if __name__ == "__main__":
    main()
