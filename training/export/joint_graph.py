"""The joint layer as an ONNX graph, traced from its torch code."""

import io
import warnings

import onnx
import torch
from torch import Tensor, nn

from koelmo.model.config import DIRECTIONS, NetworkConfig
from koelmo.model.network.bilm import joint_layer_of
from koelmo.model.network.joint_layer import JointInputs
from koelmo.training.export.graph_builder import OPSET, GraphBuilder


def skip_parts(config: NetworkConfig) -> list[int]:
    """The widths of the `skip` input's parts: word vector, SIF weight, identity halves."""
    return [config.word_dim, 1, config.identity_dim, config.identity_dim]


class _Stage(nn.Module):
    """The layer as the runtime calls it. `skip` comes from the encoder, and is 0 for padding."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.joint = joint_layer_of(config)

    def forward(
        self,
        forward: Tensor,
        backward: Tensor,
        skip: Tensor,
        mask: Tensor,
        piece_ids: Tensor,
        terms: Tensor,
        prototype_ids: Tensor,
    ) -> list[Tensor]:
        words, sif_weight, *identities = torch.split(skip, skip_parts(self.joint.config), 2)
        x = JointInputs(forward, backward, words, sif_weight, mask, piece_ids, terms, prototype_ids)
        return self.joint.halves(x, *identities)


def joint_graph(config: NetworkConfig, weights: bytes) -> bytes:
    widths = dict.fromkeys(DIRECTIONS, config.width) | {"skip": sum(skip_parts(config)), "mask": 1}
    example = {name: torch.zeros(3, 2, width) for name, width in widths.items()}
    for name in ("piece_ids", "terms", "prototype_ids"):
        example[name] = torch.zeros(3, 2, dtype=torch.long)
    outputs, traced = [f"{direction}_y" for direction in DIRECTIONS], io.BytesIO()
    # The newer exporter needs another package, and takes many seconds for each model.
    with warnings.catch_warnings(action="ignore"):  # `check_parity` finds any real fault
        torch.onnx.export(
            _Stage(config),
            tuple(example.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=outputs,
            dynamic_axes={name: {0: "time", 1: "batch"} for name in (*example, *outputs)},
            opset_version=OPSET,
            export_params=False,  # each weight becomes an input, under its stored name
            keep_initializers_as_inputs=True,  # or weights that start equal would be merged
            do_constant_folding=False,
            dynamo=False,
        )
    g = GraphBuilder("joint", weights)
    g.include(onnx.load_from_string(traced.getvalue()).graph)
    return g.build({name: (name, ["time", "batch", config.width]) for name in outputs})
