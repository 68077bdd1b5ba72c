"""Writes Rust source that compiles only while every public item keeps its path and its signature.

Each method gets a function of the same signature that calls it, each field one that reads it, each variant one that
makes it, and each trait one that returns the type as `impl Trait`.
"""

import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .rustdoc import Item, Library, Speller, angle

HEADER = """\
//! Every public item of the last release, by its path and signature. `record.py` writes this file: do not edit it.

#![allow(warnings, clippy::all)]

use shapecheck::*;
"""
# rustdoc lists these, but a program cannot name them.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "UnsafeUnpin"}


def source(checkout: Path) -> str:
    library = Library(checkout)
    blocks = [f"// {path}\nconst _: () = {{\n{''.join(uses(library, path, it))}}};\n" for path, it in library.exports]
    command = ["rustfmt", "--edition", "2024"]
    text = "\n".join([HEADER, *blocks])
    return subprocess.run(command, input=text, cwd=checkout, capture_output=True, text=True, check=True).stdout


def function(
    name: str, generics: Iterable[str], inputs: Iterable[str], output: str, body: str, where: Iterable[str] = ()
) -> str:
    lifetimes_first = sorted(generics, key=lambda parameter: not parameter.startswith("'"))
    clause = f" where {predicates}" if (predicates := ", ".join(where)) else ""
    return f"fn {name}{angle(lifetimes_first)}({', '.join(inputs)}) -> {output}{clause} {{ {body} }}\n"


def uses(library: Library, path: str, item: Item) -> Iterator[str]:
    speller = Speller(library, item)
    if item.kind == "macro":
        yield f"use shapecheck::{path};\n"
    elif item.kind == "function":
        yield call(speller, item, path, [], [])
    else:
        generics = speller.parameters(item.inner["generics"])
        this = path + angle([parameter["name"] for parameter in item.inner["generics"]["params"]])
        if item.kind == "type_alias":
            yield function("is", generics, [f"it: {this}"], speller.type(item.inner["type"]), "it")
        elif library.public_paths[item.definition_of(item.data["id"])] != path:
            main_path = library.public_paths[item.definition_of(item.data["id"])]
            yield function("is", generics, [f"it: {this}"], this.replace(path, main_path, 1), "it")
        else:
            speller = replace(speller, this=this)
            yield from (fields if item.kind == "struct" else variants)(speller, path, generics)
            yield from implementations(speller)


def fields(speller: Speller, path: str, generics: list[str]) -> Iterator[str]:
    ((form, parts),) = speller.item.inner["kind"].items()
    found = speller.item.others(parts["fields"] if form == "plain" else parts)
    for field in found:
        body, ty = f"it.{field.name}", speller.type(field.inner)
        yield function(f"field_{field.name}", generics, [f"it: {speller.this}"], ty, body)
    has_private_fields = parts["has_stripped_fields"] if form == "plain" else None in parts
    if not has_private_fields and not speller.item.may_grow:
        yield make(speller, "make", path, generics, found)


def make(speller: Speller, name: str, path: str, generics: list[str], parts: list[Item]) -> str:
    inputs = [f"_{part.name}: {speller.type(part.inner)}" for part in parts]
    body = f"{path} {{ {', '.join(f'{part.name}: _{part.name}' for part in parts)} }}"
    return function(name, generics, inputs, speller.this, body)


def variants(speller: Speller, path: str, generics: list[str]) -> Iterator[str]:
    found = speller.item.others(speller.item.inner["variants"])
    if units := [f"{path}::{variant.name}" for variant in found if variant.inner["kind"] == "plain"]:
        yield function("units", generics, [], f"[{speller.this}; {len(units)}]", f"[{', '.join(units)}]")
    for variant in (variant for variant in found if variant.inner["kind"] != "plain"):
        kind, name = variant.inner["kind"], f"{path}::{variant.name}"
        parts = variant.others(kind["struct"]["fields"] if "struct" in kind else kind["tuple"])
        if variant.may_grow:
            pattern = "".join(f"{part.name}: _{part.name}, " for part in parts)
            results = "".join(f"_{part.name}," for part in parts)
            body = f"let {name} {{ {pattern}.. }} = it else {{ return None }}; Some(({results}))"
            output = f"Option<({''.join(speller.type(part.inner) + ',' for part in parts)})>"
            yield function(variant.name, generics, [f"it: {speller.this}"], output, body)
        else:
            yield make(speller, variant.name, name, generics, parts)
    if not speller.item.may_grow:
        arms = " | ".join(f"{path}::{variant.name} {{ .. }}" for variant in found)
        yield function("has_no_other", generics, [f"it: {speller.this}"], "()", f"match it {{ {arms} => {{}} }}")


def implementations(speller: Speller) -> Iterator[str]:
    traits: dict[tuple[str, tuple[str, ...], tuple[str, ...]], list[str]] = defaultdict(list)
    for block in speller.item.others(speller.item.inner["impls"]):
        trait, members = block.inner["trait"], block.others(block.inner["items"])
        if block.inner["blanket_impl"] or block.inner["is_negative"] or (trait and trait["path"] in UNSTABLE_TRAITS):
            continue
        # An elided lifetime of the block must have a name outside of it.
        named = replace(speller, elided="'block")
        this = named.type(block.inner["for"])
        inner = replace(speller, this=this)
        generics = inner.parameters(block.inner["generics"])
        where = inner.predicates(block.inner["generics"])
        if trait:
            named = replace(named, this=this)
            types = [f"{it.name} = {named.type(it.inner['type'])}" for it in members if it.kind == "assoc_type"]
            bound = named.path(trait, types)
            generics += ["'block"] if "'block" in this + bound else []
            traits[this, tuple(generics), tuple(where)].append(bound)
            continue
        generics += ["'block"] if "'block" in this else []
        for member in members:
            if member.kind == "function":
                yield call(inner, member, f"<{this}>::{member.name}", generics, where)
            else:
                yield function(member.name, generics, [], inner.type(member.inner["type"]), f"<{this}>::{member.name}")
    for number, ((this, generics_, where_), bounds) in enumerate(traits.items()):
        yield function(f"traits_{number}", generics_, [f"it: {this}"], f"impl {' + '.join(bounds)}", "it", where_)


def call(speller: Speller, item: Item, callee: str, generics: list[str], where: list[str]) -> str:
    signature = item.inner["sig"]
    names = [f"_{position}" for position in range(len(signature["inputs"]))]
    types = [speller.type(ty) for _, ty in signature["inputs"]]
    # A result borrows from `self`, which a free function must say.
    lends = bool(types) and signature["inputs"][0][0] == "self" and types[0].startswith("& ")
    if lends:
        types[0] = types[0].replace("& ", "&'this ", 1)
    results = replace(speller, elided="'this" if lends else None)
    spelled = function(
        item.name,
        [*generics, *speller.parameters(item.inner["generics"]), *(["'this"] if lends else [])],
        [f"{name}: {ty}" for name, ty in zip(names, types, strict=True)],
        results.type(signature["output"]) if signature["output"] else "()",
        f"{callee}({', '.join(names)})",
        [*where, *speller.predicates(item.inner["generics"])],
    )
    return f"const {spelled}" if item.inner["header"]["is_const"] else spelled
