"""How the tiling context differs with the part of CANN that calls the function."""

from typing import Any, Literal

from opbuild.native.host.registered import HostOperator

# The graph engine at run time, the Ascend C compiler for static shapes, and an aclnn function.
Caller = Literal["graph", "static", "aclnn"]

_COMPILERS_ATTR = {"name": "ascendc_op_para_size", "type": "int", "value": 2 * 1024 * 1024}


def as_called_by(caller: Caller, op: HostOperator, request: dict[str, Any]) -> dict[str, Any]:
    """`request` is the graph engine's."""
    if caller == "graph":
        return request
    hidden = {attr.name for attr in op.attrs if attr.private}
    public = [attr for attr in request["attrs"] if attr["name"] not in hidden]
    private = [attr for attr in request["attrs"] if attr["name"] in hidden]
    if caller == "static":
        outputs = [port for port in request["outputs"] if not _is_absent(port)]
        return request | {"attrs": [*public, _COMPILERS_ATTR, *private], "outputs": outputs}
    sides = {
        side: [port | {"keeps_place": _is_absent(port)} for port in request[side]]
        for side in ("inputs", "outputs")
    }
    return request | sides | {"attrs": public, "caller": caller}


def _is_absent(port: dict[str, Any]) -> bool:
    return not (port["tensors"] or port["dynamic"])
