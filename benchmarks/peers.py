"""The engines that koelmo is timed against. Each takes texts and gives every token a vector."""

from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModel, AutoTokenizer

from benchmarks.common import MINI_LM, SCRATCH, seconds
from koelmo.model.folder import ModelFolder
from koelmo.model.network.inputs import Inputs
from koelmo.model.network.weights import load_network

Engine = Callable[[Sequence[str], int], object]  # texts, and how many go in a batch
Embed = Callable[[list[str]], object]


def at_best_batch_size(engine: Engine, sample: list[str], sizes: Sequence[int]) -> Embed:
    engine(sample[:8], 8)
    size = min(sizes, key=lambda size: seconds(engine, sample, size))
    return lambda texts: engine(texts, size)


def _transformer(name: str, forward: Callable[[torch.Tensor, torch.Tensor], object]) -> Engine:
    tokenizer = AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def embed(texts: Sequence[str], size: int) -> object:
        results, split = [], sorted(tokenizer(list(texts))["input_ids"], key=len)
        for at in range(0, len(split), size):
            padded = tokenizer.pad({"input_ids": split[at : at + size]}, return_tensors="pt")
            results.append(forward(padded["input_ids"], padded["attention_mask"]))
        return results

    return embed


def in_torch(name: str, device: str, dtype: torch.dtype = torch.float32) -> Engine:
    model = AutoModel.from_pretrained(name, add_pooling_layer=False).eval().to(device, dtype)
    return _transformer(name, lambda ids, mask: model(ids.to(device), mask.to(device))[0].cpu())


def mini_lm_int8(threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(_mini_lm_file(), options, ["CPUExecutionProvider"])
    return _transformer(
        MINI_LM, lambda ids, mask: session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})
    )


class _States(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(MINI_LM, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids, attention_mask=mask)[0]


def _mini_lm_file() -> Path:
    """Exported, fused by onnxruntime's transformer optimiser, and quantised."""
    plain, quantised = SCRATCH / "mini-lm.onnx", SCRATCH / "mini-lm-int8.onnx"
    if not quantised.exists():
        example = (torch.ones(2, 7, dtype=torch.long), torch.ones(2, 7, dtype=torch.long).tril(5))
        axes = {name: {0: "batch", 1: "time"} for name in ("ids", "mask")}
        torch.onnx.export(
            _States().eval(),
            example,
            plain,
            input_names=list(axes),
            dynamic_axes=axes,
            dynamo=False,
        )
        optimize_model(str(plain), "bert", opt_level=0).save_model_to_file(str(plain))
        quantize_dynamic(plain, quantised, extra_options={"DefaultTensorType": 1})
        plain.unlink()
    return quantised


def koelmo_in_torch(folder: ModelFolder, device: str) -> Engine:
    network, tokenizer = load_network(folder).to(device), folder.tokenizer()

    @torch.inference_mode()
    def embed(texts: Sequence[str], size: int) -> object:
        split = sorted(map(tokenizer.split, texts), key=lambda tokens: len(tokens.spellings))
        batches = (
            Inputs.of_tokens(split[at : at + size], tokenizer) for at in range(0, len(split), size)
        )
        return [network(inputs.to(device))[-1].cpu() for inputs in batches]

    return embed
