"""`tvm.register_func`, with which a kernel file offers the compiler its own lowering of a node."""

from typing import Any


def register_func(func_name: Any, f: Any = None, override: bool = False) -> Any:
    """The simulator computes a node from its formula, so it never calls the function."""
    if callable(func_name):
        return func_name
    return f or (lambda function: function)
