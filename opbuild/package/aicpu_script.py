"""The script with which the installer cross-compiles the AI CPU kernels."""

import shlex
from collections.abc import Iterable, Mapping

from opbuild.model.compile_options import CompileOptions, packaged_path
from opbuild.model.releases import RELEASES, AicpuBuild, Release
from opbuild.package.template import read_template


def aicpu_build_script(
    libraries: Mapping[str, Mapping[str, CompileOptions]], release: Release
) -> bytes:
    """It knows every release's layout, because a package also installs on a later toolkit."""
    layouts = dict.fromkeys(row.aicpu for row in (release, *RELEASES))
    lines = [*map(_layout_line, layouts), "require_layout"]
    for name, sources in libraries.items():
        for source, options in sources.items():
            folders = (f"-Isrc/{packaged_path(folder)}" for folder in options.include)
            words = ["compile", f"src/{packaged_path(source)}", *folders, *options.gcc_flags]
            lines.append(shlex.join(words))
        lines.append(shlex.join(["link_library", name]))
    return (read_template("build_aicpu.sh") + "".join(f"{line}\n" for line in lines)).encode()


def _layout_line(layout: AicpuBuild) -> str:
    flags = (f"-std={layout.standard}", *(f"-D{define}" for define in layout.defines))
    lists = (layout.protobuf, layout.context, layout.includes, flags)
    return " \\\n    ".join(["try_layout", *map(_word_list, lists)])


def _word_list(words: Iterable[str]) -> str:
    """In double quotes, so that the shell fills in $soc."""
    return f'"{" ".join(words)}"'
