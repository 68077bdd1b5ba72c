"""Where a model came from."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """A model and all that is made from it share one."""

    label: str = "model"
    """What documents and reports call it."""
    folder: str | None = None
    """Where its external data is."""
    is_temporary: bool = False
    """Whether that folder goes away with this object, so that nothing which a user keeps may refer to it."""

    @classmethod
    def temporary(cls) -> Origin:
        folder = tempfile.mkdtemp(prefix="shapecheck-")
        origin = cls(folder=folder, is_temporary=True)
        weakref.finalize(origin, shutil.rmtree, folder, ignore_errors=True)
        return origin
