import threading

from koelmo.model.cpus import mapped


def test_a_pair_runs_side_by_side_and_keeps_its_order():
    both = threading.Barrier(2, timeout=30)
    assert mapped(lambda item: (both.wait(), item)[1], "ab", 2) == ["a", "b"]


def test_pairs_nested_past_the_number_of_helpers_still_finish():
    def leaves(depth):
        return sum(mapped(leaves, [depth - 1] * 2, 2)) if depth else 1

    assert leaves(8) == 256
