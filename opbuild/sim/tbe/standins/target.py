"""`tvm.target`."""

from contextlib import nullcontext
from typing import Any


def cce(model: str = "unknown", options: Any = None) -> nullcontext[None]:
    return nullcontext()
