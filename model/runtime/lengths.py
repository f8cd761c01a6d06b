"""Groups items of similar length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence


def longest_first(lengths: Sequence[int]) -> list[int]:
    """The indices of the lengths, in that order."""
    return sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)


def batches_by_length(lengths: Sequence[int], budget: int, padding: int) -> Iterator[list[int]]:
    """The items' indices in batches, from the longest down.

    Padded to its longest item, a batch holds at most `budget`, of which at most `padding` is
    padding. A longer item has a batch to itself.
    """
    batch: list[int] = []
    longest = padded = 0
    for index in longest_first(lengths):
        padded += longest - lengths[index]
        if batch and ((len(batch) + 1) * longest > budget or padded > padding):
            yield batch
            batch = []
        if not batch:
            longest, padded = lengths[index], 0
        batch.append(index)
    if batch:
        yield batch
