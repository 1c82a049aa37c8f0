"""The machine's memory for each of the vendor's scopes."""

from opbuild.sim.machine.memory.buffers import Space
from opbuild.sim.tbe.standins.platform_constants import (
    scope_ca,
    scope_cb,
    scope_cbuf,
    scope_cc,
    scope_gm,
    scope_reg,
    scope_ubuf,
)

scope_cbuf_out = scope_cc

SPACES: dict[str, Space] = {
    scope_gm: "GM",
    scope_ubuf: "UB",
    scope_cbuf: "L1",
    scope_ca: "L0A",
    scope_cb: "L0B",
    scope_cc: "L0C",
}
SCOPES: dict[Space, str] = {space: scope for scope, space in SPACES.items()} | {"REG": scope_reg}
