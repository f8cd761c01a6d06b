import psutil
import pytest

from koelmo.downstream import SenseTagger
from koelmo.service.http.routes.task_schemas import SensesReply
from tests.running import koelmo, served, wait_until
from tests.samples import write_lines
from tests.service.http.helpers import has_ended
from tests.service.http.routes.helpers import approximately

TEXTS = ["은행에서 번호표를 뽑고 모자를 썼다", ""]


def kiwi_processes(client):
    server = psutil.Process(client.process.pid)
    return [
        process
        for process in (server, *server.children())
        if any("kiwipiepy" in mapped.path for mapped in process.memory_maps())
    ]


@pytest.mark.slow
def test_senses_use_their_own_model_and_kiwi_runs_apart_from_first_use(tiny, embedder, tmp_path):
    rows = ["word,definition,example", "번호표,차례가 적힌 종이,창구에서 번호표를 받았다"]
    glossary = write_lines(tmp_path / "glossary.csv", rows)
    tagger = SenseTagger.load(glossary=glossary)
    expected = {"model": tagger.model_id, "results": approximately(tagger.results(TEXTS))}
    with served("--model", tiny, "--glossary", glossary) as client:
        assert client.post("/v1/senses", json={"texts": TEXTS * 2000}).status_code == 422
        assert not kiwi_processes(client)
        reply = client.post("/v1/senses", json={"texts": TEXTS}).json()
        assert reply == expected
        assert reply["model"] != embedder.model_id
        assert SensesReply.model_validate(reply).model_dump() == reply
        with_grammar = client.post("/v1/senses", json={"texts": TEXTS, "grammar": True}).json()
        assert with_grammar["results"] == approximately(tagger.results(TEXTS, grammar=True))
        assert "조사" in str(with_grammar)
        assert "차례가 적힌 종이" in str(reply)

        [first] = kiwi_processes(client)
        assert first.pid != client.process.pid
        first.kill()
        assert client.post("/v1/senses", json={"texts": TEXTS}).json() == expected
        [second] = kiwi_processes(client)
        client.process.kill()
        wait_until(lambda: has_ended(second))


@pytest.mark.parametrize("flag", ["--glossary", "--sense-table"])
def test_a_bad_glossary_or_table_stops_the_start(tiny, tmp_path, flag):
    with pytest.raises(SystemExit, match=r"missing\.csv"):
        koelmo("serve", "--model", tiny, "--port", 0, flag, tmp_path / "missing.csv")
