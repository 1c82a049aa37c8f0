"""`Tik`: every family of methods, over one tracer."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import NoReturn

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import simulated_chip
from opbuild.sim.tbe.tik.api.accumulator import Accumulator
from opbuild.sim.tbe.tik.api.arithmetic import Arithmetic
from opbuild.sim.tbe.tik.api.building import Building
from opbuild.sim.tbe.tik.api.comparisons import Comparisons
from opbuild.sim.tbe.tik.api.control import Control
from opbuild.sim.tbe.tik.api.conversions import Conversions
from opbuild.sim.tbe.tik.api.cube import Cube
from opbuild.sim.tbe.tik.api.gathering import Gathering
from opbuild.sim.tbe.tik.api.moves import Moves
from opbuild.sim.tbe.tik.api.proposals import Proposals
from opbuild.sim.tbe.tik.api.reductions import Reductions
from opbuild.sim.tbe.tik.api.scalar_unit import ScalarUnit
from opbuild.sim.tbe.tik.api.storage import Storage
from opbuild.sim.tbe.tik.api.system import System
from opbuild.sim.tbe.tik.api.transposes import Transposes
from opbuild.sim.tbe.tik.api.whole_tensors import WholeTensors
from opbuild.sim.tbe.tik.debugger import Debugger
from opbuild.sim.tbe.tik.profile import Dprofile, active_build
from opbuild.sim.tbe.tik.tracer import Tracer


# A new family is a `tracer.Family` in `api`, named here. An earlier one overrides a later one.
class Tik(
    Accumulator,
    Arithmetic,
    Building,
    Comparisons,
    Control,
    Conversions,
    Cube,
    Gathering,
    Moves,
    Proposals,
    Reductions,
    ScalarUnit,
    Storage,
    System,
    Transposes,
    WholeTensors,
):
    def __init__(
        self,
        profiling: Dprofile | None = None,
        disable_debug: bool = True,
        err_msg_level: int = 0,
        block_size: int = 32,
    ) -> None:
        self._tracer = Tracer(active_build())
        if block_size != 32 or simulated_chip(self._tracer.build).block_bytes != 32:
            raise unsupported("a block that is not 32 bytes")
        self.d_profiling = profiling or Dprofile()
        self.tikdb = Debugger(self._tracer)

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name not in vendor_methods():
            raise AttributeError(f"'Tik' object has no attribute {name!r}", name=name, obj=self)

        def unmodelled(*args: object, **kwargs: object) -> NoReturn:
            raise unsupported(f"Tik.{name}")

        return unmodelled


@cache
def vendor_methods() -> frozenset[str]:
    """The public methods of `Tik` in CANN 8.1.RC1, whether they are modelled or not."""
    return frozenset((files("opbuild.sim.tbe.tik") / "vendor_methods.txt").read_text().split())
