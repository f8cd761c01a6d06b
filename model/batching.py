"""Groups texts of like length, so that little of a batch is padding."""

from collections.abc import Sequence


def batches_by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Indices of the non-empty texts, longest first, with rows times longest within `budget`.

    A text longer than the budget has a batch to itself.
    """
    order = sorted((i for i, n in enumerate(lengths) if n), key=lengths.__getitem__, reverse=True)
    batches: list[list[int]] = []
    longest = padding = 0
    for index in order:
        padding += longest - lengths[index]
        if not batches or (len(batches[-1]) + 1) * longest > budget or padding > budget // 16:
            batches.append([])
            longest, padding = lengths[index], 0
        batches[-1].append(index)
    return batches
