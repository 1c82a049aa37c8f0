import hashlib
import json
import os
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from opbuild.model.diagnostic import Location, UserError
from opbuild.model.expression import Expression
from opbuild.model.prototype import Attr, Input, Output, Prototype, ShapePattern, ShapeRule
from opbuild.package import layout
from opbuild.package.archive import build_installer, read_installer
from opbuild.package.installed import install
from opbuild.package.manifest import decode_manifest
from tests.package.projects import build, config, operator, project
from tests.projects import write_files

# As the first release writes it. Every later release must read these bytes.
FORMAT_1 = b"""{"format": 1, "vendor": "acme", "version": "1.0", "socs": ["ascend910b"],
 "operators": {"Add": {"socs": ["ascend910b"], "interface": {
  "inputs": [{"name": "x", "kind": "required", "alias": null}],
  "outputs": [{"name": "y", "kind": "required", "alias": "x"}],
  "attrs": [{"name": "bias", "type": "float", "required": false, "default": 0.5, "values": []}],
  "rules": {"shape of input x": "[N, 4]", "shape of output y": "x.shape"}},
  "origins": {}}},
 "files": {}}"""


def prototype(line=1):
    at = Location("operators/add/op.yaml", line)
    return Prototype(
        inputs=(Input("x", at, pattern=ShapePattern(("N", 4), at)),),
        outputs=(Output("y", at, shape=ShapeRule(Expression("x.shape", at)), alias="x"),),
        attrs=(Attr("bias", "float", at, False, 0.5), Attr("hidden", "int", at, private=True)),
    )


def several_operators():
    helpers = [f"operators/add/{name}.py" for name in ("one", "two", "three", "four")]
    ascendc = [config("operators/mul/mul.cpp", "ascendc", soc=soc) for soc in ("a", "b")]
    return project(operator(config(helpers=helpers)), operator(*ascendc, type="Mul"))


def test_the_bytes_ignore_folder_clock_umask_zone_and_hash_seed(tmp_path):
    script = (
        "import pathlib, sys; from tests.package import projects, test_archive;"
        "projects.build(pathlib.Path(sys.argv[1]), test_archive.several_operators())"
    )
    variables = os.environ | {"PYTHONHASHSEED": "1", "TZ": "Asia/Tokyo", "USER": "other"}
    command = [sys.executable, "-c", script, tmp_path / "elsewhere"]
    subprocess.run(command, env=variables, umask=0o077, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: 1e9)
        here = build(tmp_path, several_operators())
    assert here.read_bytes() == (tmp_path / "elsewhere" / here.name).read_bytes()


def test_the_bytes_ignore_source_positions_modes_and_order(tmp_path):
    source = tmp_path / "operators/add/add.py"
    write_files(tmp_path, {"operators/add/add.py": "pass"})
    first = build_installer(
        project(operator(prototype=prototype(1))), tmp_path, {"a": b"1", "b": b"2"}, {}
    )
    source.chmod(0o700)
    os.utime(source, (1, 1))
    second = build_installer(
        project(operator(prototype=prototype(7))), tmp_path, {"b": b"2", "a": b"1"}, {}
    )
    assert first == second


def test_the_manifest_has_format_1_and_every_hash(tmp_path):
    files = read_installer(build(tmp_path, project(operator(prototype=prototype()))))
    content = files.pop(layout.MANIFEST)
    del files[layout.CHECKSUMS]
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    assert json.loads(content) == json.loads(FORMAT_1) | {"files": hashes, "cann": "8.1"}
    without_release = replace(decode_manifest(content, ""), files={}, cann=None)
    assert decode_manifest(FORMAT_1, "") == without_release


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{"format": 2}', "needs a newer opbuild"), (b'{"format": 1}', "damaged"), (b"", "damaged")],
)
def test_unreadable_manifests(content, message):
    with pytest.raises(UserError, match=message):
        decode_manifest(content, "x.run")


def test_long_and_foreign_names_survive_tar(tmp_path):
    name = f"{'深' * 60}/{'x' * 200} y.h"
    kernel = config("operators/add/add.cpp", "ascendc", [f"operators/add/{name}"])
    folder = install(build(tmp_path, project(operator(kernel))), tmp_path / "root", "acme")
    assert (folder / layout.dynamic_folder("acme") / "ascendc/add" / name).is_file()


def test_the_tensorflow_adapter_is_told_of_each_operator(tmp_path):
    heavy = operator(config("mul.py", heavyOp={"flag": "true"}), type="Mul")
    files = read_installer(build(tmp_path, project(heavy, operator())))
    assert json.loads(files["framework/tensorflow/npu_supported_ops.json"]) == {
        "Add": {"isGray": False, "isHeavy": False},
        "Mul": {"isGray": False, "isHeavy": True},
    }


def test_version_info_is_left_out_where_the_compiler_is_unknown(tmp_path):
    assert "version.info" not in read_installer(build(tmp_path, project(cann=(8, 0))))


def test_a_package_with_problems_is_not_built(tmp_path):
    with pytest.raises(UserError, match="bad-name"):
        build(tmp_path, project(operator(config("operators/add/add.v2.py"))))
