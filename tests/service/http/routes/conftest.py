import pytest

from koelmo.downstream import SenseLabeller, Tagger, TextClassifier
from tests.running import served
from tests.samples import MONEY, labelled
from tests.service.http.routes.helpers import TEXTS


@pytest.fixture
def expected(embedder):
    return embedder.embed_pooled(TEXTS, normalize=True)


@pytest.fixture(scope="package")
def task_folders(tiny, tmp_path_factory):
    texts, labels = labelled(20)
    spans = [[(t.index(w), t.index(w) + 2, "MONEY") for w in MONEY if w in t][:1] for t in texts]
    tasks = {
        "money": Tagger(tiny).fit(texts, spans),
        "topic": TextClassifier(tiny).fit(texts, labels),
        "주제들": TextClassifier(tiny).fit(
            texts,
            [
                [label, "long"][: 1 + len(text) % 2]
                for text, label in zip(texts, labels, strict=True)
            ],
        ),
        "bank": SenseLabeller("은행", tiny).fit({"bank": "은행 대출", "ginkgo": "은행 열매"}),
    }
    folder = tmp_path_factory.mktemp("saved") / "my tasks"
    for name, task in tasks.items():
        task.save(folder / name)
    return {name: folder / name for name in tasks}


@pytest.fixture(scope="package")
def task_server(tiny, task_folders):
    env = {"KOELMO_TASK": " ".join(f"{name}={folder}" for name, folder in task_folders.items())}
    flags = ["--api-key", "s3cret", "--max-texts", 8, "--max-text-tokens", 100]
    with served("--model", tiny, *flags, env=env) as client:
        client.headers["Authorization"] = "Bearer s3cret"
        yield client
