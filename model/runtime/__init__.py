"""Runs the exported network in onnxruntime."""
