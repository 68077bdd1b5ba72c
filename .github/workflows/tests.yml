# The tests that need no browser and no corpus, on each system. `.ci/run` has all checks, for Linux.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  rust:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      # The oldest Rust that Cargo.toml allows.
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt --no-self-update
      - run: cargo +1.95 fmt --all --check
      - run: cargo +1.95 clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo +1.95 test --workspace --locked --no-fail-fast

  python:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      # The tests read and write their text files as UTF-8.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update && rustup default 1.95
      - run: pip install --constraint requirements-dev.txt maturin numpy onnx onnx-ir onnxruntime pandas pytest sympy
      - run: maturin build --release --locked --out dist
      - run: pip install --no-deps dist/*.whl
      - run: python -m pytest tests/python
      - run: python scripts/follow_manual.py
