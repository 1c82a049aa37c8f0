"""Ascend C operators, exported for the vendor's build."""

import pytest

from opbuild.emit.cpp import host_sources
from opbuild.importers.export import ascendc_part, exported_files, write_export
from opbuild.importers.scaffold import init_project, new_operator
from opbuild.model.diagnostic import UserError
from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, Node, TensorSpec, build_host
from opbuild.spec import load_project
from tests.importers.sources import ASCENDC_PROJECT, Imported
from tests.projects import Workspace, read_files, write_files

IN_PLACE = """\
op: Step
inputs: {x: {dtype: float32}}
outputs: {y: {alias: x}}
kernel: {mode: ascendc, file: step.cpp, auto_sync: false}
compile: {flags: [-Wno-$x"]}
"""


@pytest.fixture
def own_project(tmp_path):
    root = tmp_path / "own"
    init_project(root, None, ["ascend910b", "ascend310p"])
    new_operator(root, "AddOp", "ascendc", None)
    return root


def exported(root):
    return exported_files(ascendc_part(load_project(root), ()), root)


def test_each_of_the_vendors_three_builds_gets_its_part(tmp_path, own_project, cache_folder):
    folder = write_files(tmp_path / "export", exported(own_project))
    cache = CompileCache(cache_folder, folder)

    def library(*roles):
        built = build_host(cache, sorted(folder.glob("op_host/*.cpp")), roles=roles)
        return HostLibrary(cache, built)

    tensor = TensorSpec("float16", (4, 1024))
    node = Node("AddOp", (tensor, tensor), (tensor,))
    launch = library("OP_TILING_LIB").tile(node, ChipTable().find("ascend910b"))
    assert (launch.block_dim, launch.data.data) == (4, (4096).to_bytes(8, "little"))
    assert "infer_shape" in library("OP_PROTO_LIB").operators["AddOp"].parts
    assert list(library().operators["AddOp"].parts) == ["opdef"]


def test_an_export_imports_with_the_same_entries_and_host_code(tmp_path, own_project, cache_folder):
    imported = Imported(tmp_path, exported(own_project), cache=cache_folder)
    [operator] = load_project(own_project).operators
    for config in operator.socs:
        assert imported.entry(config.soc, "AddOp") == config.entry
    cache = CompileCache(cache_folder, imported.root)
    # A package links the imported code with the runtime that it generates.
    tree = write_files(tmp_path / "host", host_sources(imported.project))
    sources = [*imported.operators["AddOp"].host.files, tree / "runtime/value.cpp"]
    library = HostLibrary(cache, build_host(cache, sources))
    tensor = TensorSpec("float16", (4, 1024))
    node = library.infer(Node("AddOp", (tensor, tensor))).node
    assert node.outputs[0].shape == (4, 1024)
    assert library.tile(node, ChipTable().find("ascend910b")).block_dim == 4


def test_imported_host_code_exports_as_a_project_again(tmp_path, cache_folder):
    first = Imported(tmp_path / "first", ASCENDC_PROJECT, cache=cache_folder)
    files = exported(first.root)
    assert {"op_kernel/scale2_d.cpp", "op_kernel/data.h"} < set(files)
    folder = write_files(tmp_path / "export", files)
    cache = CompileCache(cache_folder, folder)
    built = build_host(cache, sorted(folder.glob("op_host/*.cpp")))
    assert {"opdef", "tiling"} <= set(HostLibrary(cache, built).operators["Scale2D"].parts)


def test_an_export_replaces_only_its_own_untouched_files(tmp_path):
    write_export({"op_host/a.cpp": b"1", "op_host/old.cpp": b"1"}, tmp_path)
    write_files(tmp_path, {"op_host/CMakeLists.txt": "mine"})
    write_export({"op_host/a.cpp": b"2"}, tmp_path)
    assert read_files(tmp_path / "op_host") == {"a.cpp": b"2", "CMakeLists.txt": b"mine"}

    write_files(tmp_path, {"op_host/a.cpp": "edited"})
    with pytest.raises(UserError, match=r"a\.cpp"):
        write_export({"op_host/a.cpp": b"3"}, tmp_path)
    assert read_files(tmp_path / "op_host")["a.cpp"] == b"edited"


def test_an_operator_has_one_host_source_beside_the_runtime(own_project):
    assert list(exported(own_project)) == [
        "op_host/add_op.cpp",
        "op_host/opbuild/runtime.cpp",
        "op_host/opbuild/runtime.h",
        "op_host/opbuild_runtime.cpp",
        "op_kernel/add_op.cpp",
    ]


def test_the_kernel_is_compiled_as_it_was_tested(tmp_path):
    project = Workspace(tmp_path)
    project.write("operators/step/step.cpp", "// A macro defines the entry.\nENTRY(step)\n")
    project.write("operators/step/op.yaml", IN_PLACE)
    options = exported(tmp_path)["op_kernel/CMakeLists.txt"].decode()
    assert (
        'OPTIONS "-DDTYPE_Y=DTYPE_X_REF" "-DORIG_DTYPE_Y=ORIG_DTYPE_X_REF" '
        '"-DFORMAT_Y=FORMAT_X_REF" "-Wno-\\$x\\"" "--cce-auto-sync=off")'
    ) in options
