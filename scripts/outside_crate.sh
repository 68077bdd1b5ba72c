#!/usr/bin/env bash
# Runs the guide's examples in a crate that depends on the last commit by its git URL, as a user's would.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
crate=$(mktemp -d)
trap 'rm -rf "$crate"' EXIT

cargo init --quiet --lib --vcs none --name outside "$crate"
cd "$crate"
cargo add --quiet shapecheck --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)"
cp "$root/docs/library.md" src/
cp "$root/crates/shapecheck/examples/channels_last.rs" src/main.rs
echo '#![doc = include_str!("library.md")]' >src/lib.rs
cargo test --quiet
