"""A checkpoint to a model folder: ONNX graphs, a parity check and a model card."""
