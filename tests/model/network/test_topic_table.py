import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model.network.topic_table import TopicTable
from koelmo.model.text.terms import Terms
from koelmo.training.recipe import Recipe


@given(st.sets(st.integers(1, 24)), st.lists(st.integers(0, 4), min_size=1))
def test_a_token_gets_its_pairs_vector_or_else_its_own(stored, pieces):
    keys = [0, *sorted(stored)]
    pairs = [5 * before + piece for before, piece in zip([0, *pieces], pieces, strict=False)]
    rows = [
        keys.index(next(key for key in (pair, piece, 0) if key in keys))
        for pair, piece in zip(pairs, pieces, strict=True)
    ]
    assert Terms(np.array(keys), 5).rows(np.array(pieces)).tolist() == rows

    table = TopicTable(Recipe().network(pieces=5, terms=len(keys)))
    normal = torch.randn(len(keys), 128, generator=torch.Generator().manual_seed(0))
    vectors = torch.nn.functional.normalize(normal)
    table.fill(torch.tensor(keys), vectors)
    unpacked = (
        table.levels(table.rows(torch.tensor(pieces)[:, None]))[:, 0] * table.config.topic_step
    )
    assert (unpacked - vectors[rows]).norm(dim=1).max() < 0.2
