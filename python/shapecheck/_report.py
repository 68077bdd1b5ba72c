"""The web page on which to explore a model."""

from __future__ import annotations

import html
import os
from functools import cached_property

from . import _native
from ._models import Path

_FRAME_STYLE = "width: 100%; height: 800px; border: 1px solid #8884; border-radius: 6px"


class Report:
    """One page of HTML that needs no network. A notebook shows it."""

    def __init__(self, native: _native.Documents) -> None:
        self._native = native

    @cached_property
    def html(self) -> str:
        """The whole page."""
        return self._native.page()

    def save(self, path: Path) -> None:
        """Writes the page, atomically. It refuses to replace the model's file, or one with its external data."""
        self._native.save_page(os.fspath(path))

    def __repr__(self) -> str:
        return "<Report: save(path) writes it>"

    def _repr_html_(self) -> str:
        # In the sandbox, the page and the notebook cannot reach each other.
        page = html.escape(self.html)
        return f'<iframe title="shapecheck" sandbox="allow-scripts" style="{_FRAME_STYLE}" srcdoc="{page}"></iframe>'
