import asyncio
import json
import shutil
import subprocess

import pytest

from koelmo.service.http.backend import Backend
from koelmo.service.http.settings import Settings
from tests.running import KOELMO, koelmo
from tests.samples import write_lines
from tests.service.http.helpers import metric
from tests.service.http.routes.helpers import TASK_TEXTS, approximately


@pytest.mark.parametrize(
    ("name", "command"),
    [("topic", "classify"), ("주제들", "classify"), ("money", "tag"), ("bank", "senses")],
)
def test_each_result_is_as_predict_prints_it(
    task_server, task_folders, tmp_path, capfd, name, command
):
    koelmo(command, "predict", task_folders[name], write_lines(tmp_path / "in.txt", TASK_TEXTS))
    printed = list(map(json.loads, capfd.readouterr().out.splitlines()))
    assert len(printed) == len(TASK_TEXTS)
    reply = task_server.post(f"/v1/tasks/{name}", json={"texts": TASK_TEXTS})
    assert reply.json() == {"results": approximately(printed)}


def test_tasks_are_listed_and_described(task_server, task_folders, embedder):
    listed = task_server.get("/v1/tasks").json()["tasks"]
    assert [task["name"] for task in listed] == list(task_folders)
    assert {task["model"] for task in listed} == {embedder.model_id}
    reference = task_server.get("/openapi.json").json()

    def schema(holder):
        return reference["components"]["schemas"][holder["$ref"].rpartition("/")[2]]

    for name in task_folders:
        route = reference["paths"][f"/v1/tasks/{name}"]["post"]
        request, reply = (
            schema(part["content"]["application/json"]["schema"])
            for part in (route["requestBody"], route["responses"]["200"])
        )
        [result] = task_server.post(f"/v1/tasks/{name}", json=request["examples"][0]).json()[
            "results"
        ]
        assert result.keys() == schema(reply["properties"]["results"]["items"])["properties"].keys()


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"texts": ["배"] * 9}, "max_texts"),
        ({"texts": ["배 " * 101]}, "max_text_tokens"),
        ({"texts": ["배" + " " * 400]}, "400 characters"),
        ({"texts": ["배", 3]}, "texts[1]"),
        ({"texts": ["\ud800"]}, "texts[0]"),
        ({"texts": [], "layer": 1}, "layer"),
    ],
)
@pytest.mark.parametrize("path", ["/v1/tasks/topic", "/v1/senses"])
def test_limits_and_errors_are_those_of_the_vector_routes(task_server, path, body, named):
    reply = task_server.post(path, content=json.dumps(body))
    assert (reply.status_code, named in reply.json()["error"]) == (422, True)


def test_the_key_and_the_metrics_cover_tasks(task_server):
    wrong, body = {"Authorization": "Bearer wrong"}, {"texts": []}
    assert task_server.get("/v1/tasks", headers=wrong).status_code == 401
    assert task_server.post("/v1/tasks/money", json=body, headers=wrong).status_code == 401
    answered = 'koelmo_requests_total{route="/v1/tasks/money",status="200"}'
    before = metric(task_server, answered)
    assert task_server.post("/v1/tasks/money", json=body).json() == {"results": []}
    assert metric(task_server, answered) == before + 1


def test_an_unknown_task_gets_the_names_of_the_known_ones(task_server):
    reply = task_server.post("/v1/tasks/private", json={"texts": ["배"]})
    assert (reply.status_code, "topic, " in reply.json()["error"]) == (404, True)
    assert "private" not in task_server.get("/metrics").text


def test_tasks_and_vector_routes_share_one_model(tiny, task_folders):
    backend = Backend(Settings(model=tiny, tasks=task_folders, threads=1))
    backend.batcher.close()
    assert all(task._embedder() is backend.embedder for task in backend.tasks.values())


@pytest.mark.parametrize("workers", ["1", pytest.param("2", marks=pytest.mark.slow)])
def test_a_broken_task_stops_the_start_and_is_named(tiny, task_folders, tmp_path, workers):
    folder = shutil.copytree(task_folders["topic"], tmp_path / "broken")
    next((folder / "model").glob("*.safetensors")).write_bytes(b"cut off")
    flags = ["--model", tiny, "--workers", workers, "--port", "0", "--task", f"spam={folder}"]
    done = subprocess.run([*KOELMO, "serve", *flags], capture_output=True, text=True, timeout=90)
    assert done.returncode == 1
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith("Error: the task 'spam' cannot be served")
    assert str(folder) in last_line
    assert "Traceback" not in done.stderr


def test_int8_applies_to_vectors_tasks_and_senses(tiny, task_folders):
    settings = Settings(model=tiny, tasks=task_folders, threads=1, precision="int8")
    backend = Backend(settings)
    backend.batcher.close()
    assert all(task._embedder() is backend.embedder for task in backend.tasks.values())
    senses = asyncio.run(backend.senses.loaded())
    assert backend.embedder.precision == senses._embedder().precision == "int8"
