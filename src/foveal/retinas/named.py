"""The retinas with a fovea, by name. Each is imported when it is first made."""

import importlib
from typing import Any

from foveal.core import names
from foveal.geometry.boxes import Size
from foveal.retinas.fixating import FixatingRetina

#: Each one's module, class, and settings beside `fovea` and `field`.
FIXATING: dict[str, tuple[str, str, names.Readers]] = {
    "laplacian": ("laplacian", "LaplacianRetina", {"levels": int, "sigma": float}),
    "log-polar": ("logpolar", "LogPolarRetina", {}),
    "tessellated": ("tessellated", "TessellatedRetina", {"spacing": float, "alpha": float}),
    "compact": ("compact", "CompactRetina", {"shrink": float}),
}


def fixating_retina(name: str, size: Size, **options: Any) -> FixatingRetina:
    """The retina for a name such as `laplacian:fovea=40x30`, given further arguments."""
    module, kind, own = FIXATING[names.known("retina", name, FIXATING)]
    readers = {"fovea": names.pair(float), "field": names.pair(int), **own}
    settings = options | names.settings_of(name, readers)
    if strange := settings.keys() - readers.keys() - {"input_size"}:
        names.known(f"setting of {names.kind_of(name)!r}:", min(strange), readers)
    return getattr(importlib.import_module(f"foveal.retinas.{module}"), kind)(size, **settings)
