from koelmo.model.runtime.session import Session
from tests.model.helpers import TEXT


def test_only_what_is_asked_for_is_computed(embedder, monkeypatch):
    embedder.embed([TEXT])  # its tokens are now cached
    runs, run = [], Session.run
    monkeypatch.setattr(Session, "run", lambda self, **given: runs.append(1) or run(self, **given))
    for options, stages in [({"layer": 0}, 0), ({"layer": 1, "merge": "forward"}, 1), ({}, 5)]:
        runs.clear()
        embedder.embed([TEXT], **options)
        assert len(runs) == stages
