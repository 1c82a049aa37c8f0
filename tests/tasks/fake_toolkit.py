"""A toolkit whose programs take the real ones' arguments, and copy text instead of compiling."""

import os
import sys

from opbuild.model.releases import release_of
from tests.projects import write_files

# An object holds its source, and a library its objects.
COMPILER = """\
#!/bin/sh
while [ $# -gt 0 ]; do
    case $1 in
        -o) output=$2; shift;;
        -MF) depfile=$2; shift;;
        *.cpp|*.h|*.o) inputs="$inputs$1\n"; source=$1;;
    esac
    shift
done
[ -z "${depfile:-}" ] || echo "output: $source" | sed 's/ /\\\\ /2g' >"$depfile"
printf %s "$inputs" | while read -r file; do cat "$file"; done >"$output"
"""

OP_BUILD = """\
import re, sys
from pathlib import Path

text, folder = Path(sys.argv[1]).read_text(), Path(sys.argv[2])
assert len(sys.argv) == {op_build_words}
for op in re.findall(r"OP_ADD\\((\\w+)\\)", text):
    for soc in re.findall(r'AddConfig\\("(\\w+)"', text):
        with open(folder / f"aic-{{soc}}-ops-info.ini", "a") as ini:
            print(f"[{{op}}]", *re.findall(r"DT_\\w+", text), file=ini)
    for suffix in ("h", "cpp"):
        (folder / f"aclnn_{{op.lower()}}.{{suffix}}").write_text(f"aclnn{{op}}GetWorkspaceSize\\n")
if "DT_INT8" in text:
    sys.exit("int8 is refused")
"""

COMPILE_KERNEL = """\
import argparse, sys
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("{op_type_option}", dest="op", required=True)
for name in {required}:
    parser.add_argument(name, required=True)
given = parser.parse_args()
assert given.op in Path(given.config_ini).read_text()
assert Path(given.tiling_lib).is_file() and given.op in Path(given.json_file).read_text()
options = Path(given.config_ini).with_name("custom_compile_options.ini").read_text().split()
folders = [Path(option[2:]) for option in options if option.startswith("-I")]
source = Path(given.src_file)
binary = ""
for file in [source, *(header for folder in folders for header in folder.iterdir())]:
    binary += file.read_text()
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if line.startswith("#error"):
            sys.exit(f"[ERROR] TBE(7,python3): {{file}}:{{number}}:2: error: {{line[7:]}}")
        if line == "// no compiler":
            print("opc: command not found", flush=True)
            raise RuntimeError("Kernel Compilation Error")
folder = Path(given.output_path, given.compute_unit, source.stem)
folder.mkdir(parents=True)
(folder / f"{{given.op}}_0.o").write_text(binary + " ".join(o for o in options if "/" not in o))
(folder / f"{{given.op}}_0.json").write_text("unkeyed")
"""

GEN_OPTIONS = """\
import sys
from pathlib import Path

assert not any("oom" in word or word.startswith("ascend") for word in sys.argv[3:])
Path(sys.argv[1]).write_text(" ".join(sys.argv[3:]))
"""

INSERT_KEYS = """\
import sys
from pathlib import Path

for file in Path(sys.argv[2]).rglob("*.json"):
    file.write_text("keyed")
"""

OPS_CONFIG = """\
import sys
from pathlib import Path

folder = Path(sys.argv[2])
assert folder.name == sys.argv[4]
(folder / "binary_info_config.json").write_text(" ".join(sorted(f.name for f in folder.iterdir())))
"""

_ARGUMENTS = [
    *("--src-file", "--compute-unit", "--compile-options", "--debug-config", "--config-ini"),
    *("--tiling-lib", "--output-path", "--enable-binary", "--json-file"),
]


def fake_toolkit(folder, number):
    """Writes one, and gives the environment that uses it."""
    release, is_old = release_of(number), number < (8, 5)
    scripts = {
        "ascendc_compile_kernel.py": COMPILE_KERNEL.format(
            op_type_option="--op-name" if is_old else "--op-type",
            required=_ARGUMENTS if is_old else [*_ARGUMENTS, "--target-name", "--auto-gen-path"],
        ),
        "ascendc_gen_options.py": GEN_OPTIONS,
        "insert_simplified_keys.py": INSERT_KEYS,
        "ascendc_ops_config.py": OPS_CONFIG,
    }
    write_files(folder / release.kernel_scripts, scripts)
    op_build = f"#!{sys.executable}\n" + OP_BUILD.format(op_build_words=3 if is_old else 4)
    version = f"Version={release.compiler_version}\n"
    write_files(folder, {"include/graph/types.h": "", "compiler/version.info": version})
    for name, text in {"c++": COMPILER, release.op_build: op_build}.items():
        write_files(folder, {name: text})
        (folder / name).chmod(0o755)
    return os.environ | {"ASCEND_HOME_PATH": str(folder), "CXX": str(folder / "c++")}
