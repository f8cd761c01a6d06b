from itertools import islice, pairwise, takewhile

import numpy as np

from koelmo.training.data.sampling import Position, batches_from, shard


def schedule(prepared, start=None):
    return batches_from(prepared, 300, 0, start or Position())


def test_an_epoch_reads_each_sentence_once(prepared):
    epoch = takewhile(lambda turn: turn[2] <= 1, schedule(prepared))
    assert sorted(np.concatenate([turn[0] for turn in epoch])) == list(range(990))
    assert len(prepared.held_out) == 10


def test_any_position_continues_the_same_order(prepared):
    order = list(islice(schedule(prepared), 120))
    for (_, position, _), (expected, _, _) in pairwise(order):
        assert next(schedule(prepared, position))[0].tolist() == expected.tolist()


def test_processes_read_disjoint_batches_and_agree_on_the_position(prepared):
    shares = [list(islice(shard(schedule(prepared), rank, 3), 10)) for rank in range(3)]
    read = np.concatenate([turn[0] for share in shares for turn in share])
    assert len(set(read)) == len(read)
    assert len({share[-1][1] for share in shares}) == 1
