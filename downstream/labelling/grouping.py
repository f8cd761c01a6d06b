"""Groups a word's occurrences by sense, with no examples."""

from collections.abc import Iterable

import numpy as np

from koelmo.downstream.labelling.occurrences import Occurrence, occurrence_vectors
from koelmo.model.errors import TaskError
from koelmo.model.extras import needs_extra
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import ModelSource, embedder_for, own_copy
from koelmo.model.text.validation import checked_texts

_MAX_GROUPS = 6
_SILHOUETTE_SAMPLE = 2000


@needs_extra("Grouping senses")
def group_senses(
    word: str,
    texts: Iterable[str],
    groups: int | None = None,
    *,
    model: ModelSource = None,
    device: DeviceChoice = "auto",
) -> list[list[Occurrence]]:
    """The word's occurrences in groups, the largest first, and in each the most typical first.

    Without `groups`, it makes two to six: the number with the best silhouette score.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    found = list(
        occurrence_vectors(word, checked_texts(texts), embedder_for(own_copy(model), device))
    )
    if not found:
        raise TaskError(f"{word!r} is in none of the texts")
    vectors = np.array([vector for _, vector in found])
    distinct = len(np.unique(vectors.round(3), axis=0))
    if groups is not None and not 1 <= groups <= distinct:
        raise TaskError(f"{groups} groups cannot be made of {distinct} different occurrence(s)")

    counts = [groups] if groups else list(range(2, min(_MAX_GROUPS + 1, distinct))) or [1]
    tried = [KMeans(count, n_init=10, random_state=0).fit(vectors) for count in counts]
    sample = {"metric": "cosine", "sample_size": _SILHOUETTE_SAMPLE, "random_state": 0}
    best = (
        tried[0]
        if len(tried) == 1
        else max(tried, key=lambda k: silhouette_score(vectors, k.labels_, **sample))
    )
    typical_first = np.argsort(-(vectors * best.cluster_centers_[best.labels_]).sum(1))
    members = (
        [found[i][0] for i in typical_first if best.labels_[i] == k] for k in range(best.n_clusters)
    )
    return sorted(members, key=len, reverse=True)
