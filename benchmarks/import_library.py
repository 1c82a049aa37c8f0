"""Imports a folder of ops-info files, builds it, and compares the result with the source.

    python benchmarks/import_library.py SOURCE [--peer parse_ini_to_json.py] [--keep DIR]

Without --peer, SOURCE has aic-<soc>-ops-info.json files. With it, SOURCE is a vendor project, and
the expected files come from running that script on each of its SoC folders. The comparison here
shares no code with the importer's own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cpu_time import children_seconds

_LISTS = ("dtype", "format", "unknownshape_format")


def content(entry: dict[str, dict[str, str]]) -> tuple[dict[str, Any], list[Any]]:
    """An entry's other settings, and its distinct columns in order."""
    settings, lists = {}, {}
    for group, values in entry.items():
        for key, text in values.items():
            name, words = f"{group}.{key.strip()}", [word.strip() for word in text.split(",")]
            if key in _LISTS:
                lists[name] = ["float32" if word == "float" else word for word in words]
            elif key == "defaultValue" and values["type"] not in ("str", "listStr"):
                settings[name] = number(text)
            else:
                settings[name] = words
    width = max(map(len, lists.values()), default=0)
    table = {name: words for name, words in sorted(lists.items()) if len(words) == width}
    rest = {name: words for name, words in lists.items() if name not in table}
    return settings | rest, [list(table), *dict.fromkeys(zip(*table.values(), strict=True))]


def number(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text.strip()


def libraries_below(folder: Path) -> dict[str, Any]:
    return {file.name: json.loads(file.read_text()) for file in folder.rglob("aic-*-ops-info.json")}


def peer_libraries(source: Path, peer: Path, scratch: Path) -> dict[str, Any]:
    scratch.mkdir()
    for folder in source.glob("tbe/op_info_cfg/ai_core/*"):
        output = scratch / f"aic-{folder.name}-ops-info.json"
        command = [sys.executable, peer, *folder.glob("*.ini"), output]
        subprocess.run(command, check=True, capture_output=True)
    return libraries_below(scratch)


def command_seconds(command: list[Any], folder: Path) -> float:
    before = children_seconds()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return children_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the imported project in this folder")
    arguments = parser.parse_args()
    source = arguments.source.absolute()

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        project = (arguments.keep or scratch / "project").absolute()
        opbuild = Path(sys.executable).with_name("opbuild")
        importing = command_seconds([opbuild, "import", source, "--into", project], scratch)
        building = command_seconds([sys.executable, "-m", "doit", "overlays", "package"], project)
        built = libraries_below(project / "build" / "opp")
        specs = list(project.glob("operators/*/op.yaml"))
        yaml_lines = sum(spec.read_bytes().count(b"\n") for spec in specs)
        peer = arguments.peer
        expected = (
            peer_libraries(source, peer, scratch / "peer") if peer else libraries_below(source)
        )

    pairs = {
        (file, op_type) for each in (expected, built) for file in each for op_type in each[file]
    }
    unequal = [
        (file, op_type)
        for file, op_type in sorted(pairs)
        if content(expected.get(file, {}).get(op_type, {}))
        != content(built.get(file, {}).get(op_type, {}))
    ]
    entries = [entry for library in expected.values() for entry in library.values()]
    ini_lines = sum(1 + sum(map(len, entry.values())) for entry in entries)
    for file, op_type in unequal[:20]:
        print(f"differs: {op_type} in {file}")
    print(f"{len(specs)} operators; {len(pairs) - len(unequal)} of {len(pairs)} entries are equal")
    print(f"{yaml_lines} lines of op.yaml for {ini_lines} of INI: {yaml_lines / ini_lines:.1%}")
    print(f"CPU: import {importing:.1f} s, doit overlays package {building:.1f} s")
    sys.exit(bool(unequal))


if __name__ == "__main__":
    main()
