import pytest
import typer

from tests.running import koelmo


def test_an_empty_key_variable_does_not_open_the_server(monkeypatch):
    monkeypatch.setenv("KOELMO_API_KEY", "")
    with pytest.raises(typer.BadParameter, match="blank"):
        koelmo("serve", "--model", "no such folder")


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (["folder"], "NAME=FOLDER"),
        (["a/b=folder"], "NAME=FOLDER"),
        (["a="], "NAME=FOLDER"),
        (["a=one", "a=two"], "two tasks"),
    ],
)
def test_a_task_needs_a_name_of_its_own_and_a_folder(pairs, reason):
    with pytest.raises(typer.BadParameter, match=reason):
        koelmo("serve", *(f"--task={pair}" for pair in pairs))
