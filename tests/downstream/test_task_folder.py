import errno
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from koelmo.downstream import TaskError, task_folder
from koelmo.downstream.task_folder import check_writable, locate, replace_files
from tests.running import disk_with_room_for

NAMES = ["model/config.json", "model/weights", "arrays.safetensors", "task.json"]
OLD, NEW, NEWER = (dict.fromkeys(NAMES, content) for content in (b"old", b"new", b"newer"))


def content(folder):
    paths = {name: name.partition("/") for name in NAMES}
    return {
        name: (locate(folder, top) / rest).read_bytes() for name, (top, _, rest) in paths.items()
    }


def test_a_kill_at_any_step_leaves_the_old_task_or_the_new(tmp_path, monkeypatch):
    replace_files(out := tmp_path / "task", OLD)
    moments = []

    def watched(step):
        def run(*arguments):
            step(*arguments)
            moments.append(shutil.copytree(out, tmp_path / str(len(moments))))

        return run

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", watched(Path.rename))
        for name in ("_remove", "write_atomically"):
            patch.setattr(task_folder, name, watched(getattr(task_folder, name)))
        replace_files(out, NEW)
    left = list(map(content, moments))
    assert left == [OLD] * left.count(OLD) + [NEW] * left.count(NEW)
    assert min(left.count(OLD), left.count(NEW)) > 3
    for folder, before in zip(moments, left, strict=True):
        check_writable(folder, overwrite=True)
        with disk_with_room_for(0), suppress(OSError):
            replace_files(folder, NEWER)
        assert content(folder) == before
        replace_files(folder, NEWER)
        assert content(folder) == NEWER
        assert len(list(folder.iterdir())) == 3


def test_a_full_disk_leaves_no_new_folder(tmp_path):
    with disk_with_room_for(2), pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        replace_files(tmp_path / "task", NEW)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "._task.json", "report.html"])
def test_other_files_beside_a_task_are_allowed_and_kept(tmp_path, name):
    replace_files(tmp_path, OLD)
    (tmp_path / name).write_text("mine")
    check_writable(tmp_path, overwrite=True)
    replace_files(tmp_path, NEW)
    assert (content(tmp_path), (tmp_path / name).read_text()) == (NEW, "mine")


def test_a_folder_with_no_task_must_look_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    check_writable(tmp_path, overwrite=False)
    (tmp_path / "model").mkdir()
    (tmp_path / "task.json").write_text('{"of": "another program"}')
    with pytest.raises(TaskError, match="holds other files"):
        check_writable(tmp_path, overwrite=True)
    with pytest.raises(TaskError, match="is a file"):
        check_writable(tmp_path / "task.json/deeper", overwrite=True)
