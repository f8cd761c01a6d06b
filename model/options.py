"""What a caller may choose about vectors, and the arithmetic of each choice."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from koelmo.model.arrays import Floats, Halves
from koelmo.model.config import DIRECTIONS, Direction, NetworkConfig, Pooling
from koelmo.model.folder import Manifest

LayerName = Literal["top", "average", "all"]
Layer = int | LayerName | None
Merge = Literal["concat", "sum", "mean", "weighted", "forward", "backward"]
Unit = Literal["token", "word"]


@dataclass(frozen=True)
class Options:
    layer: Layer = None
    merge: Merge = "concat"
    alpha: float = 0.5
    unit: Unit = "token"
    normalize: bool = False
    before_prototypes: ClassVar[bool] = False  # the fields are the embedder's arguments alone

    def __post_init__(self) -> None:
        check_choice("merge", self.merge, Merge)
        check_choice("unit", self.unit, Unit)
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha <= 1:
            raise ValueError(f"alpha must be a number from 0 to 1, not {self.alpha!r}")
        if self.normalize not in (True, False):
            raise ValueError(f"normalize must be True or False, not {self.normalize!r}")

    @property
    def directions(self) -> tuple[Direction, ...]:
        return tuple(direction for direction in DIRECTIONS if direction == self.merge) or DIRECTIONS

    def layer_weights(self, manifest: Manifest) -> dict[int, float]:
        """The layers to compute, each with its weight where they are mixed."""
        count = manifest.network.top_layer + 1
        layer = manifest.default_layer if self.layer is None else self.layer
        if self.layer is None and isinstance(layer, list):
            return {number: weight for number, weight in enumerate(layer) if weight}
        if layer == "top":
            return {count - 1: 1.0}
        if self.before_prototypes and isinstance(network := manifest.network, NetworkConfig):
            return dict.fromkeys([*range(count - 1), network.layer_before_prototypes], 1 / count)
        if layer in ("average", "all"):
            return dict.fromkeys(range(count), 1 / count)
        if isinstance(layer, Integral) and not isinstance(layer, bool) and 0 <= int(layer) < count:
            return {int(layer): 1.0}
        raise ValueError(
            f"layer must be a number from 0 to {count - 1}, 'top', 'average' or 'all', "
            f"not {layer!r}"
        )

    def shape(self, manifest: Manifest, rows: int) -> tuple[int, ...]:
        """The shape of the result for a text of `rows` tokens."""
        layers = len(self.layer_weights(manifest))
        dim = manifest.network.width * (2 if self.merge == "concat" else 1)
        return (layers, rows, dim) if self.layer == "all" else (rows, dim)

    def mixed(self, layers: list[Halves], weights: list[float]) -> Halves:
        """The weighted sum of the layers. For "all", the layers stacked on a new first axis."""
        if self.layer == "all":
            return {
                direction: np.stack([layer[direction] for layer in layers])
                for direction in self.directions
            }
        if weights == [1.0]:
            return layers[0]
        return {
            direction: np.sum(
                [w * layer[direction] for w, layer in zip(weights, layers, strict=True)], axis=0
            )
            for direction in self.directions
        }

    def merged(self, halves: Halves) -> Floats:
        """Joins the directions into a new array, so that no result keeps a whole batch alive."""
        if len(halves) == 1:
            return halves[self.directions[0]].copy()
        forward, backward = halves["forward"], halves["backward"]
        if self.merge == "concat":
            return np.concatenate([forward, backward], axis=-1)
        if self.merge == "sum":
            return forward + backward
        alpha = np.float32(self.alpha if self.merge == "weighted" else 0.5)
        return alpha * forward + (1 - alpha) * backward

    def can_pool_first(self, pooling: Pooling, layers: int) -> bool:
        """Whether pooling before the layers are mixed and merged gives the same result."""
        adds = (layers > 1 and self.layer != "all") or self.merge in ("sum", "mean", "weighted")
        return self.unit == "token" and not (pooling == "max" and adds)

    def scaled(self, vectors: Floats) -> Floats:
        if self.normalize:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
        return vectors


def check_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        listed = ", ".join(map(repr, get_args(choices)))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")


class BeforePrototypes(Options):
    """With `layer="all"`, reads the top layer before its prototypes."""

    before_prototypes = True
