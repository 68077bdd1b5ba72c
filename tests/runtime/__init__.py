"""Runs the files of `tests/cases` in onnxruntime, and compares the runs with what shapecheck says and writes."""
