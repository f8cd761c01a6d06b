"""One ONNX graph, ready to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import onnxruntime

from koelmo.model.errors import DeviceError
from koelmo.model.folder import WEIGHTS
from koelmo.model.runtime.cancellation import raise_if_cancelled
from koelmo.model.runtime.device import CUDA_PROVIDER, Device
from koelmo.model.runtime.device_array import DeviceArray, Value
from koelmo.model.runtime.device_memory import reporting_out_of_memory

# TF32 is on by default, and would let a text's vectors move by more than 1e-4 with its batch.
_CUDA_OPTIONS = {"use_tf32": "0"}
# This fused CPU kernel is seven times slower than the Add and LayerNormalization it replaces.
_DISABLED_FUSIONS = ["SkipLayerNormFusion"]
_ARENAS: dict[Device, str] = {"cpu": "cpu:0", "cuda": "gpu:0"}

_shrinks_arenas = ContextVar("shrinks_arenas", default=False)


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
        self.output_shapes = {output.name: output.shape for output in self._session.get_outputs()}
        self._outputs = list(self.output_shapes)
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
        for name in self._outputs:
            binding.bind_output(name, self._device)
        self._run_bound(binding, inputs)
        return [DeviceArray(output, tuple(output.shape())) for output in binding.get_outputs()]

    def run_into(self, output: DeviceArray, **inputs: Value) -> None:
        """Writes the graph's one output into an array that is already on the device."""
        binding, [name] = self._session.io_binding(), self._outputs
        binding.bind_output(name, self._device, 0, np.float32, output.shape, output.address)
        self._run_bound(binding, inputs)

    def _run_bound(self, binding: onnxruntime.IOBinding, inputs: dict[str, Value]) -> None:
        options = onnxruntime.RunOptions()
        if _shrinks_arenas.get():
            arena = _ARENAS[self._device]
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", arena)
        with reporting_out_of_memory():
            for name, x in inputs.items():
                if isinstance(x, DeviceArray):
                    binding.bind_input(name, self._device, 0, np.float32, x.shape, x.address)
                else:
                    binding.bind_cpu_input(name, np.ascontiguousarray(x))
            # Binding has begun the uploads on the default stream, which the graph's does not await.
            binding.synchronize_inputs()
            self._session.run_with_iobinding(binding, options)
            binding.clear_binding_inputs()  # the outputs keep the binding alive


@contextmanager
def shrinking_arenas() -> Iterator[None]:
    """Each session keeps the device memory that it once used. A run in this block gives it back."""
    token = _shrinks_arenas.set(True)
    try:
        yield
    finally:
        _shrinks_arenas.reset(token)
