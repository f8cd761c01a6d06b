import copy
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koelmo.model import DeviceError, Embedder
from tests.model.helpers import TEXT, close
from tests.samples import sentences


def test_words_spans_and_own_tokens_are_means_of_pieces(embedder):
    [e], [words] = embedder.embed([TEXT]), embedder.embed([TEXT], unit="word")
    assert words.tokens == TEXT.split()
    close(words.vectors, [e.span(*offsets) for offsets in words.offsets])
    close(e.span(5, 7), e.vectors[2:4].mean(0))
    close(embedder.embed_tokens([TEXT.split()])[0].vectors, words.vectors)
    with pytest.raises(ValueError, match="no token overlaps"):
        e.span(3, 4)


@given(st.lists(st.text(st.sampled_from("은행 a.\u200b"), max_size=4), max_size=5))
def test_own_tokens_get_exactly_one_vector_each(embedder, tokens):
    [e] = embedder.embed_tokens([tokens], normalize=True)
    assert e.tokens == tokens
    close(np.linalg.norm(e.vectors, axis=1), [bool(token.strip(" \u200b")) for token in tokens])


def test_threads_can_share_one_embedder(embedder):
    batches = [sentences(30, seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        close(
            list(pool.map(embedder.embed_pooled, batches)),
            list(map(embedder.embed_pooled, batches)),
        )


def test_empty_inputs_keep_their_places(embedder):
    assert embedder.embed([]) == []
    results = [*embedder.embed(["", "배", "   "]), *embedder.embed_tokens([[]])]
    assert [e.vectors.shape for e in results] == [(n, embedder.dim) for n in (0, 1, 0, 0)]
    for pooling in ("mean", "max", "last"):
        pooled = embedder.embed_pooled(["", "배", " "], pooling=pooling, normalize=True)
        close(np.linalg.norm(pooled, axis=1), [0, 1, 0])


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_affinity(tiny):
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    load = f"from koelmo.model import Embedder; print(Embedder.load({str(tiny)!r}).threads)"
    assert python(f"{pin}; {load}") == "1"


def test_serving_and_features_import_no_torch(tiny):
    code = f"""
import sys, koelmo.cli.main, koelmo.service.http.server, koelmo.service.batch.job
koelmo.cli.main.create_app()
from koelmo.downstream import TextClassifier
TextClassifier({str(tiny)!r}).fit(["좋다", "싫다"], [1, 0])
print("torch" in sys.modules)"""
    assert python(code) == "False"


def test_a_dropped_embedder_frees_its_memory_at_once(tiny):
    embedder = Embedder.load(tiny, "cpu")
    embedder.embed(["그는 은행에 갔다"])
    parts = [weakref.ref(embedder._network), weakref.ref(embedder._network.tokenizer)]
    del embedder
    assert [part() for part in parts] == [None, None]


@pytest.mark.parametrize("model", ["tiny", "imported"])
def test_a_pickle_outlives_the_folder(model, request, tmp_path, monkeypatch):
    shutil.copytree(request.getfixturevalue(model), tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    original = Embedder.load("model", "cpu", threads=1)
    monkeypatch.chdir(tmp_path.parent)
    pickled = pickle.dumps(original)
    shutil.rmtree(tmp_path / "model")
    again = pickle.dumps(pickle.loads(pickled))
    for copied in (pickle.loads(again), copy.deepcopy(original), copy.copy(original)):
        assert (copied.model_id, copied.threads) == (original.model_id, 1)
        close(copied.embed_pooled([TEXT]), original.embed_pooled([TEXT]))


def test_a_device_error_in_an_unpickled_embedder_waits_for_its_first_use(tiny):
    embedder = Embedder.load(tiny)
    if embedder.device == "cuda":
        pytest.skip("this machine has CUDA")
    embedder._device_choice = "cuda"  # as if it had been pickled on a machine with a GPU
    unpickled = pickle.loads(pickle.dumps(embedder))
    with pytest.raises(DeviceError):
        unpickled.embed([TEXT])


@pytest.mark.slow
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_pool_of_processes_can_map_its_methods(tiny, start):
    embedder, batches = Embedder.load(tiny, "cpu", threads=2), [[TEXT], sentences(3), []]
    expected = list(map(embedder.embed, batches))  # its helper threads now exist
    with multiprocessing.get_context(start).Pool(2) as pool:
        results = pool.map_async(embedder.embed, batches).get(120)
    for ours, theirs in zip(chain(*results), chain(*expected), strict=True):
        assert ours.offsets == theirs.offsets
        close(ours.vectors, theirs.vectors)
