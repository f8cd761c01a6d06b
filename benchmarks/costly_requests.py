"""Sends each route its costliest bodies, and fails if one breaks a bound. Linux only."""

import http.client
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.common import KOELMO, parser
from benchmarks.costly_bodies import Case, cases
from koelmo.downstream import SenseLabeller, Tagger, TextClassifier

MAX_SERVER_MB, MAX_KIWI_MB = 1500, 600
MAX_REFUSAL_CPU_SECONDS, MAX_HEALTH_SECONDS = 1.0, 0.5
MEMORY_CAP_MB = 3000  # past this the server is killed, as a container's would be


@dataclass
class Outcome:
    statuses: list[int]
    cpu_seconds: float  # per request
    health_seconds: float
    server_mb: float
    children_mb: float  # Kiwi runs in a child process

    def broken_bounds(self, case: Case) -> list[str]:
        is_broken = {
            "status": not case.statuses.issuperset(self.statuses),
            "CPU": 200 not in self.statuses and self.cpu_seconds > MAX_REFUSAL_CPU_SECONDS,
            "health": self.health_seconds > MAX_HEALTH_SECONDS,
            "memory": self.server_mb > MAX_SERVER_MB
            or self.server_mb + self.children_mb > MAX_SERVER_MB + MAX_KIWI_MB,
        }
        return [bound for bound, broken in is_broken.items() if broken]


def saved_tasks(model: str | None, folder: Path) -> list[str]:
    """Fits one small task of each kind. What they have learnt does not change their cost."""
    texts = ["은행에서 돈을 찾았다", "은행에 예금을 했다", "은행 열매를 구웠다", "은행 잎이 졌다"]
    tasks = {
        "classifier": TextClassifier(model).fit(texts, ["bank", "bank", "tree", "tree"]),
        "tagger": Tagger(model).fit(texts, [[(0, 2, "WORD")]] * len(texts)),
        "labeller": SenseLabeller("은행", model).fit({"bank": texts[:2], "tree": texts[2:]}),
    }
    for name, task in tasks.items():
        task.save(folder / name)
    return [f"--task={name}={folder / name}" for name in tasks]


def status_of(port: int, route: str, body: bytes | None = None) -> int:
    """Reads the whole reply without keeping it. The status is 0 if the connection fails."""
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=1800)) as connection:
            connection.request("GET" if body is None else "POST", route, body)
            reply = connection.getresponse()
            while reply.read(2**20):
                pass
            return reply.status
    except (OSError, http.client.HTTPException):
        return 0


@contextmanager
def running_server(flags: list[str]) -> Iterator[tuple[int, psutil.Popen]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = psutil.Popen(
        [*KOELMO, "serve", "--port", str(port), *flags], stdout=subprocess.DEVNULL
    )
    try:
        while server.poll() is None and status_of(port, "/health") != 200:
            time.sleep(0.1)
        yield port, server
    finally:
        if server.poll() is None:
            server.terminate()
        server.wait()


def peak_mb(process: psutil.Process) -> float:
    """Its peak resident memory since the last call, which the kernel tracks exactly."""
    with suppress(OSError):
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
        return int(found[1]) * 1024 / 1e6 if found else 0
    return 0


def cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (server, *server.children()))


def run_case(case: Case, port: int, server: psutil.Popen) -> Outcome:
    body, finished = case.body(), threading.Event()

    def slowest_health_check() -> float:
        slowest = 0.0
        while True:
            began = time.perf_counter()
            if status_of(port, "/health") != 200:
                return float("inf")
            slowest = max(slowest, time.perf_counter() - began)
            if server.memory_info().rss > MEMORY_CAP_MB * 1e6:
                server.kill()
            if finished.wait(0.05):
                return slowest

    peak_mb(server)
    cpu_before = cpu_seconds(server)
    with ThreadPoolExecutor(case.clients + 1) as pool:
        health = pool.submit(slowest_health_check)
        sent = [pool.submit(status_of, port, case.route, body) for _ in range(case.clients)]
        statuses = [reply.result() for reply in sent]
        finished.set()
    cpu = (cpu_seconds(server) - cpu_before) / case.clients
    children_mb = sum(map(peak_mb, server.children()))
    return Outcome(statuses, cpu, health.result(), peak_mb(server), children_mb)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", default="", help="a regular expression for 'ROUTE NAME xCLIENTS'")
    given = flags.parse_args()
    outcomes, failures = [], 0
    with tempfile.TemporaryDirectory() as folder:
        serving = saved_tasks(given.model, Path(folder)) + ["--model", given.model] * bool(
            given.model
        )
        with running_server(serving) as (port, server):
            print("Status | CPU s | /health s | Server MB | Kiwi MB | Case")
            for case in cases():
                if not re.search(given.only, title := f"{case.route} {case.name} x{case.clients}"):
                    continue
                outcomes.append(outcome := run_case(case, port, server))
                failures += bool(broken := outcome.broken_bounds(case))
                print(
                    f"{'/'.join(map(str, sorted(set(outcome.statuses))))} | "
                    f"{outcome.cpu_seconds:.2f} | {outcome.health_seconds:.2f} | "
                    f"{outcome.server_mb:.0f} | {outcome.children_mb:.0f} | {title}",
                    *(f"BROKEN: {bound}" for bound in broken),
                    flush=True,
                )
                if status_of(port, "/embed", b'{"inputs": "up"}') != 200:
                    sys.exit("The server is down.")
    if not outcomes:
        sys.exit("No case matches --only.")
    refusals = [outcome.cpu_seconds for outcome in outcomes if 200 not in outcome.statuses]
    print(
        f"{len(outcomes)} cases, of which {failures} broke a bound. The worst: "
        f"{max(o.server_mb for o in outcomes):.0f} MB in the server, "
        f"{max(o.server_mb + o.children_mb for o in outcomes):.0f} MB with Kiwi, "
        f"{max(refusals, default=0):.2f} s of CPU per refusal, "
        f"{max(o.health_seconds for o in outcomes):.2f} s for /health."
    )
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
