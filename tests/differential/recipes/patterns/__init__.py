"""Recipes for the passes of `simplify`. Each builds what a pass looks for, often with one condition broken."""

from . import algebra, bodies, broadcasts, copies, cuts, grids, layers, lists, orders, sizes

__all__ = ["algebra", "bodies", "broadcasts", "copies", "cuts", "grids", "layers", "lists", "orders", "sizes"]
