"""A real S3 server on the loopback address, and settings that keep every test away from Amazon."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import pytest
from pyarrow import fs

from tests.running import free_port, wait_until

# Bound and never listening, so that it refuses connections and no other program can take it.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
UNREACHABLE = f"http://127.0.0.1:{_closed.getsockname()[1]}"


def keep_away_from_amazon():
    """Drops the developer's own AWS settings. An s3:// URL then leads to a closed port."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=UNREACHABLE,
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )


@dataclass
class Store:
    env: dict[str, str]  # the AWS variables that lead to it
    files: fs.FileSystem

    def names(self, folder):
        found = self.files.get_file_info(fs.FileSelector(folder, True, recursive=True))
        return sorted(entry.path.removeprefix(f"{folder}/") for entry in found if entry.is_file)

    def read(self, key):
        with self.files.open_input_file(key) as file:
            return file.read()

    def write(self, key, content):
        with self.files.open_output_stream(key, compression=None) as stream:
            stream.write(content)


@contextmanager
def minio(folder):
    """Yields a new `Store` that has one empty bucket, named `bucket`."""
    if not (program := shutil.which("minio")):
        pytest.skip("needs minio on the PATH: conda-forge's minio-server has it")
    address, key, secret = f"127.0.0.1:{free_port()}", secrets.token_hex(8), secrets.token_hex(16)
    env = {"HOME": str(folder), "MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command = [program, "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(command, env=env) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_ready(address))
            assert process.poll() is None, "MinIO did not start"
            files = fs.S3FileSystem(
                access_key=key,
                secret_key=secret,
                region="us-east-1",
                endpoint_override=f"http://{address}",
                allow_bucket_creation=True,
            )
            files.create_dir("bucket")
            keys = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
            yield Store(keys | {"AWS_ENDPOINT_URL": f"http://{address}"}, files)
        finally:
            process.kill()


def _is_ready(address):
    try:
        return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success
    except httpx.TransportError:
        return False
