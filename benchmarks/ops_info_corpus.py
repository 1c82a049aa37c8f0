"""Builds CANN's built-in information libraries from one INI per operator and SoC.

Checks that `doit overlays` gives the vendor's files back.

    python benchmarks/ops_info_corpus.py FOLDER_OF_OPS_INFO_JSON
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def read_libraries(folder: Path) -> dict[str, Path]:
    files = sorted(folder.rglob("aic-*-ops-info.json"))
    return {file.name.removeprefix("aic-").removesuffix("-ops-info.json"): file for file in files}


def write_project(root: Path, libraries: dict[str, Path]) -> None:
    socs = ", ".join(libraries)
    settings = f"vendor: corpus\nversion: 1\nsocs: [{socs}]\nallow: [builtin-clash]\n"
    (root / "opbuild.yaml").write_text(settings)
    (root / "dodo.py").write_text("from opbuild.tasks import *\n")
    for soc, file in libraries.items():
        for op_type, entry in json.loads(file.read_text()).items():
            lines = [f"[{op_type}]"]
            for group, settings in entry.items():
                lines += [f"{group}.{key}={value}" for key, value in settings.items()]
            ini = root / "operators" / op_type / "soc" / f"{soc}.ini"
            ini.parent.mkdir(parents=True, exist_ok=True)
            ini.write_text("\n".join(lines) + "\n")


def compare(root: Path, libraries: dict[str, Path]) -> None:
    """Prints each line that differs, and fails unless only blanks do."""
    identical = changed_lines = 0
    for soc, file in libraries.items():
        [built] = (root / "build/opp").rglob(f"aic-{soc}-ops-info.json")
        identical += built.read_bytes() == file.read_bytes()
        pairs = zip(built.read_text().split("\n"), file.read_text().split("\n"), strict=True)
        for ours, theirs in pairs:
            if ours != theirs:
                changed_lines += 1
                print(f"  {soc}: {theirs.strip()[:60]}")
                if ours.replace(" ", "") != theirs.replace(" ", ""):
                    sys.exit(f"{soc} differs in more than blanks: {ours.strip()}")
    print(f"{identical} of {len(libraries)} files identical; {changed_lines} lines lost blanks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops_info", type=Path)
    arguments = parser.parse_args()
    libraries = read_libraries(arguments.ops_info)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_project(root, libraries)
        subprocess.run([sys.executable, "-m", "doit", "overlays"], cwd=root, check=True)
        compare(root, libraries)


if __name__ == "__main__":
    main()
