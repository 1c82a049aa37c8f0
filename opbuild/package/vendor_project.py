"""An Ascend C kernel as the vendor's scripts want it, for device binaries and for exports."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from opbuild.model.operator import Operator, SocConfig
from opbuild.package import layout
from opbuild.package.kernel_options import macro_header, path_options, plain_options


def has_one_kernel(config: SocConfig) -> bool:
    return len({(kernel.file, kernel.entry) for kernel in config.kernels}) == 1


def main_source(operator: Operator, config: SocConfig) -> str:
    return f"{layout.op_file(operator, config)}.cpp"


def kernel_originals(operator: Operator, config: SocConfig) -> dict[str, str]:
    """Each path in op_kernel, with the author's file that is copied there. The kernel is first."""
    kernel = config.kernels[0]
    files = {layout.kernel_position(config, kernel): kernel.file} | layout.helper_positions(kernel)
    return {_subfolder(operator, config) + position: file for position, file in files.items()}


def kernel_sources(operator: Operator, config: SocConfig, root: Path) -> dict[str, bytes]:
    """The content of op_kernel."""
    originals = kernel_originals(operator, config)
    files = {main_source(operator, config): f'#include "{next(iter(originals))}"\n'.encode()}
    for name, text in macro_header(config.kernels[0]).items():
        files[_subfolder(operator, config) + name] = text
    return files | {path: (root / file).read_bytes() for path, file in originals.items()}


def kernel_options(operator: Operator, config: SocConfig, folder: str) -> list[str]:
    """`folder` is where op_kernel lies."""
    kernel, base = config.kernels[0], f"{folder}/{_subfolder(operator, config)}"
    paths = (option + posixpath.normpath(base + path) for option, path in path_options(kernel))
    return [*paths, *_alias_macros(operator), *plain_options(kernel)]


def _subfolder(operator: Operator, config: SocConfig) -> str:
    """All SoCs share the main source. If their headers lie apart, files keep their whole paths."""
    kernel = config.kernels[0]
    positions = {
        layout.kernel_position(each, each.kernels[0])
        for each in operator.socs
        if each.kernels and each.kernels[0].file == kernel.file
    }
    own = layout.kernel_position(config, kernel)
    return kernel.file.removesuffix(own) if len(positions) > 1 else ""


def _alias_macros(operator: Operator) -> Iterator[str]:
    """CANN knows an aliased output by its input's name, and adds _REF to it in macros."""
    for output in operator.prototype.outputs if operator.prototype else ():
        own, cann = output.name.upper(), output.cann_name.upper()
        if own not in (cann, f"{cann}_REF"):
            for kind in ("DTYPE", "ORIG_DTYPE", "FORMAT"):
                yield f"-D{kind}_{own}={kind}_{cann}_REF"
