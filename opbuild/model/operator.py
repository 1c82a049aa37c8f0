"""An operator: its prototype, and the kernels and information library entry of each SoC."""

from typing import Literal

from opbuild.model.compile_options import CompileOptions
from opbuild.model.diagnostic import Location, Waiver
from opbuild.model.dtype_attrs import as_integers
from opbuild.model.expression import Expression
from opbuild.model.info import Column, InfoEntry, columns, flag
from opbuild.model.plugins import Framework, Plugin
from opbuild.model.prototype import Attr, Prototype
from opbuild.model.record import Record
from opbuild.model.tiling import Tiling, TilingField

# The AI CPU has an information library like a SoC's, and stands among them under this name.
AICPU = "aicpu"

KernelMode = Literal["dsl", "tik", "ascendc", "aicpu"]
# Of the C++ files that are compiled, and not only included.
SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")

# What an Ascend C kernel gets after its tensors.
LAST_BUFFERS = ("workspace", "tiling")

HostPart = Literal["opdef", "proto", "infer", "tiling", "plugin"]


class Kernel(Record, frozen=True):
    mode: KernelMode
    file: str  # relative to the project, as every path in the model is
    entry: str
    location: Location
    when: Expression | None = None
    # The kernel's own tiling, or else that of its SoC or its operator.
    tiling: Tiling | None = None
    # Files that the kernel imports or includes, which ship beside it.
    helpers: tuple[str, ...] = ()
    # Whether the Ascend C compiler orders the scalar and vector pipes by itself.
    auto_sync: bool = True
    compile: CompileOptions = CompileOptions()
    # Whether its sources name SyncAll, or TIK's InputScalar.
    has_sync_all: bool = False
    has_input_scalars: bool = False
    # Only a kernel that is launched directly has these. With none, it is compiled and not called.
    # Each is a tensor's name, one of LAST_BUFFERS, or a scalar. Those become fields of `tiling`.
    args: tuple[str | TilingField, ...] | None = None

    @property
    def schedule_mode(self) -> int:
        """1 starts all blocks together, which cores that wait for each other need."""
        stated = self.tiling.schedule_mode if self.tiling else None
        return int(self.has_sync_all) if stated is None else stated


class SocConfig(Record, frozen=True):
    """OpAICoreConfig: an operator on one family of chips."""

    soc: str  # the short name in lower case, or AICPU
    location: Location
    entry: InfoEntry
    # The first whose `when` holds runs. An operator without kernels is info-only.
    kernels: tuple[Kernel, ...] = ()
    # True for REGISTER_OP_AICORE_CONFIG (a file under soc/), false for AddConfig.
    from_overlay: bool = False
    # What the tests simulate, as reports name it: short or full chip names.
    chips: tuple[str, ...] = ()
    # An AI CPU entry lists dtypes tensor by tensor, so it cannot say which go together.
    aicpu_columns: tuple[Column, ...] = ()

    @property
    def needs_selector(self) -> bool:
        """The graph engine compiles one entry function, and fills no InputScalar."""
        has_choice = len({(kernel.file, kernel.entry) for kernel in self.kernels}) > 1
        return has_choice or any(
            kernel.has_input_scalars and kernel.tiling and kernel.tiling.fields
            for kernel in self.kernels
        )

    @property
    def may_select_formats(self) -> bool:
        """Whether a kernel's `op_select_format` is asked for the columns."""
        is_tbe = any(kernel.mode in ("dsl", "tik") for kernel in self.kernels)
        return is_tbe and flag(self.entry, "dynamicFormat")

    def columns(self) -> list[Column]:
        """At least one. An entry that omits trailing optional inputs has fewer cells."""
        if self.soc == AICPU:
            return list(self.aicpu_columns) or [Column((), ())]
        return columns(self.entry)


class HostSources(Record, frozen=True):
    """Those of an operator that is read in place, for one family of chips."""

    soc: str
    files: tuple[str, ...]
    # Each is linked only if the others need it.
    spare: tuple[str, ...] = ()
    # For other architectures. They are never compiled.
    foreign: tuple[str, ...] = ()


class HostCode(Record, frozen=True):
    """The author's own C++. A part that it provides is not generated."""

    files: tuple[str, ...] = ()
    provides: tuple[HostPart, ...] = ()
    # OpExecuteFunc: a function in `files` that executes the node on the host.
    execute: str | None = None
    # Those of `files` that are parser plugins, each with its framework.
    plugin_files: tuple[tuple[str, Framework], ...] = ()
    # CANN's own prototype and inference stay in force, and op.yaml's serve only the tests.
    builtin: bool = False
    compile: CompileOptions = CompileOptions()
    # If there are any, those of the first are among `files`, and another SoC's replace them.
    by_soc: tuple[HostSources, ...] = ()

    def sources_for(self, soc: str | None) -> HostSources:
        """Inference knows no SoC, and gets the first one's."""
        first = next(iter(self.by_soc), HostSources("", ()))
        own = next((each for each in self.by_soc if each.soc == soc), first)
        common = (file for file in self.files if file not in first.files)
        files = (file for file in (*own.files, *common) if file.endswith(SOURCE_SUFFIXES))
        return HostSources("", tuple(files), own.spare, own.foreign)


class Operator(Record, frozen=True):
    type: str
    folder: str
    location: Location
    # None for a folder that has only INI files.
    prototype: Prototype | None
    socs: tuple[SocConfig, ...]
    doc: str = ""
    host: HostCode = HostCode()
    # GenSimplifiedKey, as an expression that gives a string.
    simplified_key: Expression | None = None
    # A Python file that registers creator, inference and verify functions.
    hooks: str | None = None
    plugins: tuple[Plugin, ...] = ()
    # op.yaml's own variants, where every SoC has others. A graph reaches those through Cast.
    unused_columns: tuple[Column, ...] = ()
    # The codes that are waived for the whole operator, and the waivers for one place.
    allow: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    # If it is read in place: the folder that has its op_host, op_kernel and tests.
    home: str | None = None

    @property
    def is_packaged(self) -> bool:
        """Its repository's own build ships it if it lies there, or a program launches it."""
        kernels = (kernel for config in self.socs for kernel in config.kernels)
        return self.home is None and all(kernel.args is None for kernel in kernels)

    @property
    def reaches_graph(self) -> bool:
        """False if every SoC that has a kernel needs the operator selector."""
        configs = [config for config in self.socs if config.kernels]
        return not (configs and all(config.needs_selector for config in configs))

    @property
    def shipped_plugins(self) -> tuple[Plugin, ...]:
        """The other plugins serve only the tests."""
        return tuple(plugin for plugin in self.plugins if plugin.ship and self.reaches_graph)

    def held(self, attr: Attr) -> Attr:
        """The attribute as a node holds it. With an AI Core kernel, dtypes are integers."""
        has_kernel = any(config.kernels and config.soc != AICPU for config in self.socs)
        return as_integers(attr) if has_kernel and not attr.private else attr

    def config_for(self, soc: str) -> SocConfig | None:
        return next((config for config in self.socs if config.soc == soc), None)

    def configs_by_entry(self) -> list[list[SocConfig]]:
        """Groups the SoCs that share one entry, so that work on it need be done only once."""
        groups: dict[int, list[SocConfig]] = {}
        for config in self.socs:
            groups.setdefault(id(config.entry), []).append(config)
        return list(groups.values())
