"""Turns `kernel<<<...>>>` and `[aicore]` into plain C++: only the vendor's compiler has them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from opbuild.native.cache import CompileCache

_SKIPPED = r"""//[^\r\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|\boperator\s*<<"""
_SPACE = r"[\s\\]*+"
# The name may be pasted together in a macro, and have template arguments.
_NAME = rf"(?:::)?[A-Za-z_]\w*+(?:{_SPACE}(?:::|##){_SPACE}\w++)*+"
_TEMPLATE_ARGUMENTS = r"<(?!<)(?:[^<>;{}]|<(?:[^<>;{}]|<[^<>;{}]*>)*>)*>"
_LAUNCH = re.compile(
    rf"{_SKIPPED}|(?P<kernel>{_NAME}{_SPACE}(?:{_TEMPLATE_ARGUMENTS}{_SPACE})?)"
    r"<<<(?P<settings>[^;{}]*?)>>>(?!>)|\w+",
    re.DOTALL,
)
# After these words, the brackets cannot be a subscript.
_QUALIFIER = re.compile(
    r"(inline(?:__)?\s*|__global__\s*|#\s*define\s+\w+[ \t]+)\[ *(?:host *, *)?aicore *\]"
)
_OWN_DEFINITION = re.compile(r"#[ \t]*define[ \t]+__aicore__[ \t]+\[ *aicore *\]")


def launch_flags(cache: CompileCache, files: Iterable[Path]) -> tuple[str, ...]:
    """They make clang read other text for the files with such syntax. Lines stay as they are."""
    flags: list[str] = []
    for file in map(cache.places.spelled, files):
        path = Path(cache.places.project, file)
        content = path.read_bytes() if path.is_file() else b""
        if b"<<<" in content or b"aicore]" in content:
            text = _OWN_DEFINITION.sub("", content.decode(errors="surrogateescape"))
            text = _QUALIFIER.sub(r"\1 __aicore__ ", text)
            plain = cache.generated(os.path.basename(file), without_launches(text))
            flags += ("-Xclang", "-remap-file", "-Xclang", f"{file};{plain}")
    return tuple(flags)


def without_launches(text: str) -> str:
    def plain(match: re.Match[str]) -> str:
        if match["kernel"] is None:
            return match[0]
        return f"::opbuild::Launcher(OPBUILD_CALL_OF({match['kernel']}), {match['settings']})"

    return _LAUNCH.sub(plain, text)
