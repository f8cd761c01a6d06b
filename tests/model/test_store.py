import errno
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from koelmo.downstream import TaskError
from koelmo.downstream.saved import TASKS
from koelmo.model import store
from koelmo.model.store import Store, checksum, checksums, locate
from tests.running import disk_with_room_for

NAMES = ["model/config.json", "model/weights", "arrays.safetensors", "task.json"]
OLD, NEW, NEWER = (dict.fromkeys(NAMES, content) for content in (b"old", b"new", b"newer"))


def content(folder):
    paths = {name: name.partition("/") for name in NAMES}
    return {
        name: (locate(folder, top) / rest).read_bytes() for name, (top, _, rest) in paths.items()
    }


def test_a_kill_at_any_step_leaves_the_old_task_or_the_new(tmp_path, monkeypatch):
    TASKS.write(out := tmp_path / "task", OLD)
    moments = []

    def watched(step):
        def run(*arguments):
            step(*arguments)
            moments.append(shutil.copytree(out, tmp_path / str(len(moments))))

        return run

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", watched(Path.rename))
        for name in ("_remove", "write_atomically"):
            patch.setattr(store, name, watched(getattr(store, name)))
        TASKS.write(out, NEW)
    left = list(map(content, moments))
    assert left == [OLD] * left.count(OLD) + [NEW] * left.count(NEW)
    assert min(left.count(OLD), left.count(NEW)) > 3
    for folder, before in zip(moments, left, strict=True):
        TASKS.check_writable(folder, overwrite=True)
        with disk_with_room_for(0), suppress(OSError):
            TASKS.write(folder, NEWER)
        assert content(folder) == before
        TASKS.write(folder, NEWER)
        assert content(folder) == NEWER
        assert len(list(folder.iterdir())) == 3


def test_a_full_disk_leaves_no_new_folder(tmp_path):
    with disk_with_room_for(2), pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        TASKS.write(tmp_path / "task", NEW)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "._task.json", "report.html"])
def test_other_files_beside_a_task_are_allowed_and_kept(tmp_path, name):
    TASKS.write(tmp_path, OLD)
    (tmp_path / name).write_text("mine")
    TASKS.check_writable(tmp_path, overwrite=True)
    TASKS.write(tmp_path, NEW)
    assert (content(tmp_path), (tmp_path / name).read_text()) == (NEW, "mine")


def test_a_folder_with_no_task_must_look_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    TASKS.check_writable(tmp_path, overwrite=False)
    (tmp_path / "model").mkdir()
    (tmp_path / "task.json").write_text('{"of": "another program"}')
    with pytest.raises(TaskError, match="holds other files"):
        TASKS.check_writable(tmp_path, overwrite=True)
    with pytest.raises(TaskError, match="is a file"):
        TASKS.check_writable(tmp_path / "task.json/deeper", overwrite=True)


def test_any_named_files_open_in_every_version_up_to_the_newest(tmp_path):
    notes = Store("notebook", "about.json", 2, LookupError, "Write it again.")

    def saved(version, files):
        about = {"format_version": version, "sha256": checksums(files)}
        notes.write(tmp_path, files := files | {"about.json": json.dumps(about).encode()})
        return files

    for version, name in [(1, "first"), (2, "second")]:
        for source in (saved(version, {name: b"text"}), tmp_path):
            stored = notes.open(source)
            assert (stored.version, stored.read(name, checksum(b"text"))) == (version, b"text")
            with pytest.raises(LookupError, match=f"is damaged: its {name}.*Write it again"):
                stored.read(name, checksum(b"other"))
    assert {path.name for path in tmp_path.iterdir()} == {"about.json", "second"}
    with pytest.raises(LookupError, match="Upgrade koelmo"):
        notes.open(saved(3, {}))
