import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from koelmo.model import Embedder
from tests.running import koelmo
from tests.samples import write_lines
from tests.service.batch.helpers import LINES, OUTPUTS, rows_of


@pytest.mark.parametrize("output", ["out.parquet", "out.jsonl"])
@pytest.mark.parametrize("layer", ["top", "all"])
def test_rows_line_up_and_match_the_library(embed, embedder, output, layer):
    embed("in.txt", output, "--layer", layer)
    expected = embedder.embed(LINES, layer=layer)
    for number, (row, e) in enumerate(zip(rows_of(output), expected, strict=True)):
        assert (row["row"], row["tokens"]) == (number, e.tokens)
        assert list(map(tuple, row["offsets"])) == e.offsets
        assert_allclose(np.reshape(row["vectors"], e.vectors.shape), e.vectors, atol=1e-4)


def test_the_output_records_its_model_and_options(embed, embedder):
    embed("in.txt", "out.parquet", "--merge", "sum", "--dtype", "float16")
    schema = pq.read_schema("out.parquet")
    about = json.loads(schema.metadata[b"koelmo"])
    assert (about["model"], about["options"]["merge"]) == (embedder.model_id, "sum")
    assert schema.field("vectors").type.value_type.value_type == pa.float16()


def test_pooled_vectors_to_npy(embed, embedder):
    embed("in.txt", "out.npy", "--pooling", "max")
    assert_allclose(np.load("out.npy"), embedder.embed_pooled(LINES, pooling="max"), atol=1e-4)


def test_hdf5_is_laid_out_as_allennlp_did(embed, imported):
    koelmo("embed", "in.txt", "out.hdf5", "--layer", "all", "--model", imported)
    [expected] = Embedder.load(imported).embed(LINES[:1], layer="all")
    with h5py.File("out.hdf5") as file:
        assert (file["0"].shape, file["1"].shape) == ((3, 3, 16), (3, 0, 16))
        assert_allclose(file["0"], expected.vectors, atol=1e-4)
        assert json.loads(file["sentence_to_index"][0])["/"] == "2"


@pytest.mark.parametrize(("output", "flags"), OUTPUTS)
def test_an_empty_input_gives_an_empty_output(embed, tmp_path, capsys, output, flags):
    embed(write_lines(tmp_path / "none.txt", []), output, *flags)
    assert "Wrote 0 rows" in capsys.readouterr().out
    assert (tmp_path / output).exists()
