"""One of a model's ONNX graphs, ready to run."""

from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from koelmo.model.errors import DeviceError
from koelmo.model.folder import WEIGHTS
from koelmo.model.runtime.cancellation import raise_if_cancelled
from koelmo.model.runtime.device import CUDA_PROVIDER, Device

Floats = NDArray[np.float32]
Value = Any  # a numpy array, or an OrtValue that stays on the device from stage to stage

# TF32 is on by default, and would let a text's vectors move by more than 1e-4 with its batch.
_CUDA_OPTIONS = {"use_tf32": "0"}
# This fused CPU kernel is seven times slower than the Add and LayerNormalization it replaces.
_DISABLED_FUSIONS = ["SkipLayerNormFusion"]


class Session:
    def __init__(self, graph: bytes, weights: bytes, device: Device, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it keeps a plan for every shape ever seen
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
        providers = (
            [(CUDA_PROVIDER, _CUDA_OPTIONS)] if device == "cuda" else ["CPUExecutionProvider"]
        )
        self._session = onnxruntime.InferenceSession(
            graph, options, providers, enable_fallback=False, disabled_optimizers=_DISABLED_FUSIONS
        )
        if device == "cuda" and CUDA_PROVIDER not in self._session.get_providers():
            raise DeviceError("its libraries did not load. The gpu extra installs them.")
        self.input_shapes = {given.name: given.shape for given in self._session.get_inputs()}
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._device = device
        self._uses_io_binding = self.uses_io_binding(device)

    @staticmethod
    def uses_io_binding(device: Device) -> bool:
        """Whether outputs stay on the device for the next graph, through I/O binding."""
        return device == "cuda"

    def run(self, **offered: Value) -> list[Value]:
        """Runs the graph. Offered inputs that the graph does not have are ignored."""
        raise_if_cancelled()
        inputs = {name: offered[name] for name in self.input_shapes}
        if not self._uses_io_binding:
            return list(self._session.run(self._outputs, inputs))
        binding = self._session.io_binding()
        inputs = {name: _bindable(value) for name, value in inputs.items()}
        for name, value in inputs.items():
            binding.bind_ortvalue_input(name, value)
        for name in self._outputs:
            binding.bind_output(name, self._device)
        self._session.run_with_iobinding(binding)
        return list(binding.get_outputs())


def on_host(value: Value) -> Floats:
    array: Floats = value if isinstance(value, np.ndarray) else value.numpy()
    return array


def _bindable(value: Value) -> Value:
    if isinstance(value, np.ndarray):
        return onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(value))
    return value
