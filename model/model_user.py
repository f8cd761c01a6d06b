"""What every task and the sense tagger have in common: a model, and where it runs."""

from typing import Any, Self

from koelmo.model.config import Precision
from koelmo.model.embedder import Embedder
from koelmo.model.errors import ModelError
from koelmo.model.folder import ModelCopy, layer_graph
from koelmo.model.options import check_choice
from koelmo.model.runtime.device import DeviceChoice
from koelmo.model.sharing import embedder_for


class ModelUser:
    """It holds its own copy of a model, and starts that when it is first needed."""

    # Identifies a loaded task's answers, so that a job does not resume with another task.
    fingerprint: str | None = None

    _model: ModelCopy
    _device: DeviceChoice = "auto"
    _threads: int | None = None
    _precision: Precision = "float32"
    _running: Embedder | None = None

    @property
    def model_id(self) -> str:
        return self._model.manifest.id

    @property
    def precision(self) -> Precision:
        """What `load` was given. A saved task does not record it."""
        return self._precision

    def run_on(self, device: DeviceChoice, threads: int | None = None) -> Self:
        """Loads what predicting needs now, so that a failure shows before the first text."""
        self._device, self._threads, self._running = device, threads, None
        self._embedder()
        return self

    def _choose_precision(self, precision: Precision) -> None:
        """Checked now, since the model itself may not start until the first text."""
        check_choice("precision", precision, Precision)
        if not self._model.has(layer_graph("forward", 1, precision)):
            raise ModelError(
                f"the model {self.model_id} has no {precision} form: only koelmo's own LSTMs do"
            )
        self._precision = precision

    def _embedder(self) -> Embedder:
        if self._running is None or self._running.model_id != self.model_id:
            self._running = embedder_for(self._model, self._device, self._threads, self._precision)
        return self._running

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_running"}
