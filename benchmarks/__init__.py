"""Run each from the repository's root, as `python -m benchmarks.NAME`, on an idle machine."""

import koelmo.model  # noqa: F401 - turns onnxruntime's telemetry off before a script imports it
