"""Makes an `#include` find a chosen file, where no include folder could lead to it."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from opbuild.model.compile_options import levels_outside
from opbuild.native.cache import CompileCache
from opbuild.native.inputs import included_names


def folders_for(
    cache: CompileCache, source: Path | str, headers: Iterable[tuple[str, str]]
) -> list[Path]:
    """Include folders for one source. Operators that share the source get the same folders."""
    used = _used_by(cache.places.project, cache.places.spelled(source), dict(headers))
    if not used:
        return []
    # A name may begin with `..`, so the folder that is searched lies deep enough inside.
    inner = "in/" * max(map(levels_outside, used))
    files = {
        posixpath.normpath(inner + name): f'#include_next "{header}"\n'
        for name, header in sorted(used.items())
    }
    # The project's root comes next, so each of these files finds its header from there.
    return [cache.generated_folder({f"{inner}.keep": "", **files}) / inner, Path()]


def _used_by(root: str, source: str, headers: Mapping[str, str]) -> dict[str, str]:
    used: dict[str, str] = {}
    seen, pending = {source}, [source] if headers else []
    while pending:
        file = pending.pop()
        for name, is_quoted in included_names(os.path.join(root, file), ()):
            found = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
            if not (is_quoted and os.path.isfile(os.path.join(root, found))):
                if name not in headers:
                    continue
                found = used[name] = headers[name]
            if found not in seen:
                seen.add(found)
                pending.append(found)
    return used
