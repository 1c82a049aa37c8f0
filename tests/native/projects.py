"""Small C++ projects on disk."""

from pathlib import Path

from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, build_host

ROOT = Path(__file__).parents[2]
SOURCES = Path(__file__).parent / "sources"
CHIPS = ChipTable()
EXPORT = 'extern "C" __attribute__((visibility("default")))'


class Project:
    def __init__(self, root, cache_folder):
        self.root = root
        self.cache = CompileCache(cache_folder, root)

    def write(self, name, text, encoding="utf-8"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return name

    def host(self, text, **options):
        built = build_host(self.cache, [self.write("op.cpp", text)], **options)
        return HostLibrary(self.cache, built, cpu_seconds=0.3)


def source(name):
    return (SOURCES / name).read_text()


def load_source(cache_folder, *names, **options):
    cache = CompileCache(cache_folder, SOURCES)
    return HostLibrary(cache, build_host(cache, names, **options), cpu_seconds=0.3)


def line_with(marker, text):
    (number,) = (n for n, line in enumerate(text.splitlines(), 1) if marker in line)
    return number
