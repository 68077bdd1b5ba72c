//! ONNX operators on concrete tensors. Knows nothing of symbols.
