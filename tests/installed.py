"""A script for `.ci/run`: a plain install must serve and embed, far from the source."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

assert find_spec("torch") is None
koelmo, fetch = Path(sys.executable).with_name("koelmo"), build_opener(ProxyHandler({})).open
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]

with tempfile.TemporaryDirectory() as elsewhere:
    subprocess.run([koelmo, "embed", "-", "out.parquet"], input=b"a\n", cwd=elsewhere, check=True)
    server = subprocess.Popen([koelmo, "serve", "--port", str(port)], cwd=elsewhere)
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        body = json.dumps({"texts": ["그는 은행에 갔다"]}).encode()
        [result] = json.load(fetch(f"http://127.0.0.1:{port}/v1/token-embeddings", body))["results"]
        assert (result["tokens"][2]["text"], len(result["vectors"])) == ("은행", 6)
        assert b"import" in fetch(f"http://127.0.0.1:{port}/page/main.js").read()
    finally:
        server.terminate()
        server.wait()
