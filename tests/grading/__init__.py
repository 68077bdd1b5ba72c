"""Tests of benches/compare, which need neither PyTorch nor a network."""
