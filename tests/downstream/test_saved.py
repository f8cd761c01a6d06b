import json

import pytest

from koelmo.downstream import Tagger, TaskError, TextClassifier
from tests.samples import labelled

TEXTS, LABELS = labelled(40)


def test_a_saved_task_is_guarded(tiny, tmp_path):
    classifier = TextClassifier(tiny).fit(TEXTS, LABELS)
    classifier.save(tmp_path)
    with pytest.raises(TaskError, match="overwrite"):
        classifier.save(tmp_path)
    with pytest.raises(TaskError, match="'classifier', not 'tagger'"):
        Tagger.load(tmp_path)
    about = json.loads((tmp_path / "task.json").read_bytes())
    (tmp_path / "task.json").write_text(json.dumps(about | {"format_version": 99}))
    with pytest.raises(TaskError, match="Upgrade"):
        TextClassifier.load(tmp_path)
