import pytest

from tests.running import served
from tests.service.http.helpers import LIMITS


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "log"


@pytest.fixture(scope="module")
def strict(tiny, log):
    env = {f"KOELMO_{name.upper()}": str(value) for name, value in LIMITS.items()}
    env |= {"KOELMO_API_KEY": "s3cret", "KOELMO_CORS_ORIGINS": "https://app.example"}
    with (
        log.open("w") as file,
        served("--model", tiny, env=env, stdout=file, stderr=file) as client,
    ):
        client.headers["Authorization"] = "Bearer s3cret"
        yield client
