"""Names that kernels and tests use because CANN 8.1 runs on NumPy 1 and on Pythons before 3.10."""

import collections
import collections.abc
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

_REMOVED: dict[ModuleType, dict[str, Any]] = {
    np: {
        "Inf": np.inf,
        "NINF": -np.inf,
        "NaN": np.nan,
        "alltrue": np.all,
        "bool8": np.bool_,
        "complex": complex,
        "cumproduct": np.cumprod,
        "float": float,
        "float_": np.float64,
        "int": int,
        "object": object,
        "product": np.prod,
        "round_": np.round,
        "str": str,
    },
    np.lib: {"pad": np.pad},
    collections: {
        name: getattr(collections.abc, name)
        for name in ("Callable", "Iterable", "Mapping", "Sequence")
    },
}


@contextmanager
def removed_names() -> Iterator[None]:
    added = [
        (module, name)
        for module, names in _REMOVED.items()
        for name in names
        if name not in vars(module)
    ]
    for module, name in added:
        setattr(module, name, _REMOVED[module][name])
    try:
        yield
    finally:
        for module, name in added:
            delattr(module, name)
