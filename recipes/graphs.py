"""Writes the ONNX graphs that come with the package. Run it after a change to a joint layer.

torch's exporter takes many seconds, so each joint layer is traced once for all models: its weights
and settings are inputs of any size, which `koelmo.training.export` fills in. Gathering and pooling
are stored so that serving need not import onnx.
"""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx
import torch
from onnxscript import opset18
from torch import Tensor, nn

from koelmo.model.config import DIRECTIONS, NetworkConfig
from koelmo.model.legacy.version_1 import VERSION_1_SETTINGS
from koelmo.model.network.bilm import joint_layer_of
from koelmo.model.network.joint_layer import STORED_NAMES, JointInputs
from koelmo.model.runtime.operations import GATHER_GRAPH, POOLING_GRAPH
from koelmo.training.export.graph_builder import IR_VERSION, OPSET
from koelmo.training.export.graphs import JOINT_IDS, joint_settings, skip_parts, traced_joint_layer
from koelmo.training.recipe import Recipe

_HEADER = f'<ir_version: {IR_VERSION}, opset_import: ["": {OPSET}]>'
_GATHER = """
gather (float[entries, width] table, int64[count] rows) => (float[count, width] gathered) {
    gathered = Gather(table, rows)
}"""
# `shares` is each step's weight in the mean. The maximum skips the steps that have none.
_POOLING = """
pooling (float[time, batch, width] y, float[time, batch, 1] shares)
    => (float[1, batch, width] mean, float[1, batch, width] largest)
    <int64[1] over_time = {0}, float zero = {0}, float lowest = {-inf}> {
    weighted = Mul(y, shares)
    mean = ReduceSum(weighted, over_time)
    real = Greater(shares, zero)
    masked = Where(real, y, lowest)
    largest = ReduceMax(masked, over_time)
}"""


class _JointStage(nn.Module):
    """A joint layer that reads its settings from `given`, beside its inputs."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.joint = joint_layer_of(config)

    def forward(self, given: dict[str, Tensor]) -> list[Tensor]:
        word_dim, packed = given["words"].shape[2], given["joint.gist_table.packed"]
        settings = SimpleNamespace(**given, word_dim=word_dim, topic_dim=2 * packed.shape[1])
        settings.joint = self.joint.config = self.joint._constants = settings
        x = JointInputs(*(given[field.name] for field in fields(JointInputs)))
        return self.joint.halves(x, given["forward_identity"], given["backward_identity"])


class _WithGivenWeights(nn.Module):
    """It has no weights of its own, so the exporter can fold none into the graph."""

    def __init__(self, stage: _JointStage) -> None:
        super().__init__()
        own_names = {f"joint.{stored}": f"joint.{own}" for own, stored in STORED_NAMES.items()}
        names = {stored: own_names.get(stored, stored) for stored in stage.state_dict()}
        self._run = lambda given: torch.func.functional_call(
            stage, {own: given[stored] for stored, own in names.items()}, (given,)
        )

    def forward(self, given: dict[str, Tensor]) -> list[Tensor]:
        return self._run(given)


def _rows(table: Any, indices: Sequence[Any]) -> Any:
    """`table[rows]`. The exporter's own form is a GatherND, which is slower."""
    [rows] = indices
    return opset18.Gather(table, rows)


def traced(config: NetworkConfig) -> onnx.ModelProto:
    stage = _JointStage(config)
    widths = dict.fromkeys(DIRECTIONS, config.width) | skip_parts(config) | {"mask": 1}
    given = {name: torch.zeros(3, 2, width) for name, width in widths.items()}
    given |= {name: torch.zeros(3, 2, dtype=torch.long) for name in JOINT_IDS}
    given |= {name: torch.tensor(value) for name, value in joint_settings(config).items()}
    given |= stage.state_dict()
    any_size = {
        name: {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(x.shape) if size > 1}
        for name, x in given.items()
    }
    model = torch.onnx.export(
        _WithGivenWeights(stage).eval(),
        kwargs={"given": given},
        input_names=list(given),
        output_names=[f"{direction}_y" for direction in DIRECTIONS],
        dynamic_shapes={"given": any_size},
        opset_version=OPSET,
        verbose=False,
        custom_translation_table={torch.ops.aten.index.Tensor: _rows},
    ).model_proto

    graph, read = model.graph, {name for node in model.graph.node for name in node.input}
    for node in graph.node:
        node.ClearField("metadata_props")  # stack traces, with their paths
    inputs = [given for given in graph.input if given.name in read]
    bare = onnx.helper.make_graph(graph.node, "joint", inputs, graph.output, graph.initializer)
    return onnx.helper.make_model(bare, opset_imports=model.opset_import, ir_version=IR_VERSION)


def written_graphs() -> dict[Path, onnx.ModelProto]:
    texts = {GATHER_GRAPH: _GATHER, POOLING_GRAPH: _POOLING}
    return {path: onnx.parser.parse_model(_HEADER + text) for path, text in texts.items()}


def traced_graphs() -> dict[Path, onnx.ModelProto]:
    config = Recipe(width=16).network(pieces=7, terms=9).model_copy(update={"prototypes": 5})
    configs = (config, NetworkConfig(**config.model_dump() | VERSION_1_SETTINGS))
    return {traced_joint_layer(config): traced(config) for config in configs}


if __name__ == "__main__":
    for path, model in (written_graphs() | traced_graphs()).items():
        path.write_bytes(model.SerializeToString())
