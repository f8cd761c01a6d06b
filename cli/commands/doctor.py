"""`koelmo doctor`."""

import platform
import shutil
import subprocess
import sys
import time
from importlib import metadata
from typing import Annotated

import numpy as np
from typer import Option

from koelmo import __version__
from koelmo.cli import flags
from koelmo.model import DeviceError, Embedder
from koelmo.model.runtime.device import DeviceChoice

_TOLERANCE = 1e-4
_SECONDS_TIMED = 2
_SENTENCES_PER_CALL = 1024
_PACKAGES = ("onnxruntime", "numpy", "tokenizers", "kiwipiepy", "pyarrow", "ray", "nvidia-cu")
_SENTENCES = [
    "배",
    "눈이 많이 와서 길이 막혔다.",
    "어제 은행에 들러 새 통장을 만들었다.",
    "가을이면 학교 앞 길에 은행이 잔뜩 떨어진다.",
    "배를 타고 섬에 가는 동안 배가 몹시 고팠다.",
    "주문한 물건이 아직 안 왔는데 언제쯤 받을 수 있을까요?",
    "회의는 3월 14일 오후 2시에 Seoul 지사에서 열립니다 🙂",
    "밤새 내린 비로 강물이 불어나자 마을 사람들은 다리를 막고 높은 곳으로 몸을 피했다.",
]


def doctor(
    model: flags.Model = None,
    device: Annotated[
        DeviceChoice, Option(help="The device to check. With cuda, an unusable GPU is a failure.")
    ] = "auto",
    threads: flags.Threads = None,
) -> None:
    """Check this install: its versions, its device, and that device's vectors and speed."""
    _report("koelmo", __version__)
    _report("Python", f"{platform.python_version()} on {platform.platform()}")
    _report("Packages", ", ".join(_installed_packages()))
    _report("GPU", _nvidia_cards())
    on_cpu = Embedder.load(model, "cpu", threads)
    _report("Model", on_cpu.model_id)

    embedder, reason = on_cpu, "as asked"
    if device != "cpu":
        try:
            embedder, reason = Embedder.load(model, "cuda", threads), "as the model runs on it"
        except DeviceError as error:
            if device == "cuda":
                raise
            reason = f"as {error}"
    _report("Device", f"{embedder.device}, {reason}")

    difference = _largest_difference(embedder, on_cpu)
    agrees = difference <= _TOLERANCE  # false for NaN too
    _report(
        "Parity",
        f"{'ok' if agrees else 'FAILED'}: a batch is within {difference:.1e} of the CPU's "
        f"vectors for each text alone (the limit is {_TOLERANCE:.0e})",
    )
    _report("Rate", f"{_rate(embedder):,.0f} pooled sentences/s, {embedder.threads} thread(s)")
    if not agrees:
        sys.exit(f"Error: the vectors on {embedder.device} are wrong. Please report this output.")


def _report(subject: str, finding: str) -> None:
    print(f"{subject:9}{finding}", flush=True)  # a driver's crash must not lose the earlier lines


def _installed_packages() -> list[str]:
    found = {(each.name or "", each.version) for each in metadata.distributions()}
    return sorted(f"{name} {version}" for name, version in found if name.startswith(_PACKAGES))


def _nvidia_cards() -> str:
    if not (program := shutil.which("nvidia-smi")):
        return "unknown, as nvidia-smi is not installed"
    query = "--query-gpu=name,memory.total,compute_cap,driver_version"
    try:
        result = subprocess.run([program, query, "--format=csv"], capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        return "unknown, as nvidia-smi does not answer"
    return "; ".join((result.stdout or result.stderr).decode(errors="replace").splitlines())


def _largest_difference(embedder: Embedder, reference: Embedder) -> float:
    """Over every layer and the pooled vectors. The texts run from one token to thousands."""
    texts = [*_SENTENCES, " ".join(_SENTENCES * 100)]
    batch = zip(embedder.embed(texts, layer="all"), embedder.embed_pooled(texts), strict=True)
    differences = []
    for text, (embedding, pooled) in zip(texts, batch, strict=True):
        [alone] = reference.embed([text], layer="all")
        differences += [embedding.vectors - alone.vectors, pooled - reference.embed_pooled([text])]
    return float(np.abs(np.concatenate(differences, axis=None)).max())


def _rate(embedder: Embedder) -> float:
    texts = _SENTENCES * (_SENTENCES_PER_CALL // len(_SENTENCES))
    embedder.embed_pooled(texts)  # a device's first call of a size sets up its memory
    done, began = 0, time.perf_counter()
    while not done or time.perf_counter() - began < _SECONDS_TIMED:
        done += len(embedder.embed_pooled(texts))
    return done / (time.perf_counter() - began)
