import pytest
import typer

from tests.running import koelmo


def test_an_empty_key_variable_does_not_open_the_server(monkeypatch):
    monkeypatch.setenv("KOELMO_API_KEY", "")
    with pytest.raises(typer.BadParameter, match="blank"):
        koelmo("serve", "--model", "no such folder")
