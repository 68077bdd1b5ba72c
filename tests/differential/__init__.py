"""Checks shapecheck against onnxruntime on random graphs. Run it as `python -m tests.differential`."""
