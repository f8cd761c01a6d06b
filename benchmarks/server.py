"""The HTTP server on one core, with its clients on another. Linux only."""

import asyncio
import os
import random
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import orjson
import psutil

from benchmarks.common import KOELMO, SCRATCH, parser, seconds, spread, unseen_sentences
from koelmo.model import Embedder

CLIENTS = 16


def request(texts: list[str], **options: object) -> bytes:
    body = orjson.dumps({"texts": texts, "encoding_format": "base64"} | options)
    head = f"POST /v1/token-embeddings HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def client(port: int, requests: Iterator[bytes]) -> None:
    """Bare HTTP, so that the clients' core is not what is measured."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=1 << 26)
    for content in requests:
        writer.write(content)
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head)
        length = head.partition(b"content-length: ")[2].partition(b"\r")[0]
        await (reader.readexactly(int(length)) if length else reader.readuntil(b"\r\n0\r\n\r\n"))
    writer.close()


def send(port: int, requests: Iterator[bytes], clients: int) -> None:
    async def together() -> None:
        await asyncio.gather(*(client(port, requests) for _ in range(clients)))

    asyncio.run(together())


@contextmanager
def server(model: str | None, core: int) -> Iterator[tuple[int, psutil.Process, float]]:
    """Yields its port, its process, and the seconds from its start to its first reply."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["taskset", "-c", str(core), *KOELMO, "serve", "--port", str(port)]
    command += ["--model", model] * bool(model)
    # pip compiles what it installs. Without cached bytecode, every start would compile it again.
    bytecode = {"PYTHONPYCACHEPREFIX": str(SCRATCH / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    began = time.perf_counter()
    process = psutil.Popen(command, env=os.environ | bytecode, stderr=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            try:
                send(port, iter([request(["시작"])]), 1)
                break
            except ConnectionError:
                time.sleep(0.02)
        yield port, process, time.perf_counter() - began
    finally:
        process.terminate()
        process.wait()


def mixed(texts: list[str], duration: float, rng: random.Random) -> Iterator[bytes]:
    """From one sentence to a few hundred, apart or as one text, and always some new words."""
    end = time.monotonic() + duration
    while time.monotonic() < end:
        some = rng.sample(texts, int(300 ** rng.random() ** 2))
        some.append("".join(chr(rng.randrange(0xAC00, 0xD7A4)) for _ in range(8)))
        yield request(rng.choice([some, [" ".join(some)]]), layer=rng.choice([None, 1, "all"]))


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--rounds", type=int, default=5)
    flags.add_argument("--minutes", type=int, default=10, help="of mixed lengths, for memory")
    given = flags.parse_args()
    everything = unseen_sentences(given.data)
    texts, (serving, sending, *_) = everything[:4000], sorted(os.sched_getaffinity(0))
    library, http, starts = [], [], []
    with server(given.model, serving):  # fills the cache of bytecode
        pass
    for _ in range(given.rounds):
        os.sched_setaffinity(0, [serving])
        library.append(len(texts) / seconds(Embedder.load(given.model, "cpu", 1).embed, texts))
        os.sched_setaffinity(0, [sending])
        with server(given.model, serving) as (port, _, start):
            requests = iter([request([text]) for text in texts])
            http.append(len(texts) / seconds(send, port, requests, CLIENTS))
            starts.append(start)
    if given.rounds:
        print(f"Sentences a second: library {spread(library)}, HTTP {spread(http)}")
        print(f"HTTP against the library: {median(http) / median(library):.0%}")
        print(f"Start to first reply: {spread(starts, '.2f')} s", flush=True)

    rng = random.Random(0)
    with server(given.model, serving) as (port, process, _):
        for minute in range(1, given.minutes + 1):
            send(port, mixed(everything, 60, rng), clients=4)
            print(f"Minute {minute}: {process.memory_info().rss / 1e6:.0f} MB resident", flush=True)


if __name__ == "__main__":
    main()
