"""The models of the comparison. Only the modules that build them import PyTorch, scikit-learn or huggingface_hub."""
