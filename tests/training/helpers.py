import torch

from koelmo.training.loop.checkpoint import Checkpoint

CHECKPOINT = "run/checkpoint.safetensors"


def progress(out):
    return Checkpoint.load(out / CHECKPOINT).history.progress


def weights(out):
    return torch.cat([p.flatten() for p in Checkpoint.load(out / CHECKPOINT).parameters().values()])
