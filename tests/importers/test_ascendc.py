import pytest

from opbuild.importers.export import ascendc_part, exported_files, write_export
from opbuild.importers.scaffold import init_project, new_operator
from opbuild.model.diagnostic import UserError
from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, Node, TensorSpec, build_host
from opbuild.spec import load_project
from tests.importers.sources import Imported
from tests.projects import read_files, write_files

DEFINITION = """\
#include "register/op_def_registry.h"
ge::graphStatus Tile(gert::TilingContext *context);
namespace ops {
class Scale2D : public OpDef {
 public:
  explicit Scale2D(const char *name) : OpDef(name) {
    const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT16, ge::DT_FLOAT};
    this->Input("x").DataType(dtypes).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Output("y").Follow("x");
    this->Attr("factor").AttrType(OPTIONAL).Float(0.1f);
    this->AICore().SetTiling(Tile);
    this->AICore().AddConfig("ascend910b");
    OpAICoreConfig narrow;
    narrow.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    this->AICore().AddConfig("ascend310p", narrow);
  }
};
OP_ADD(Scale2D);
}
"""
PROJECT = {
    "scale/op_host/scale_def.cpp": DEFINITION,
    "scale/op_host/tiling.cpp": """\
        #include "register/op_def_registry.h"
        #include "../op_kernel/data.h"
        ge::graphStatus Tile(gert::TilingContext *) { return 0; }
        """,
    "scale/op_host/aclnn_scale.cpp": '#include "opdev/op_executor.h"',
    "scale/op_kernel/data.h": "",
    "scale/op_kernel/scale2_d.cpp": """\
        #include "data.h"
        extern "C" __global__ __aicore__ void scale2_d(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {}
        """,
    "scale/autogen/aic-ascend910b-ops-info.ini": """\
        [Stale]
        input0.name=x
        """,
}


def test_the_op_def_is_run_and_the_sources_are_kept(tmp_path, cache_folder):
    imported = Imported(tmp_path, PROJECT, cache=cache_folder)
    host = imported.operators["Scale2D"].host
    assert [file.split("/", 2)[2] for file in host.files] == [
        "op_host/scale_def.cpp",
        "op_host/tiling.cpp",
    ]
    assert host.provides == ("opdef", "tiling")
    assert "y: {dtype: T, shape: x.shape}" in imported.spec("scale2d")
    wide, narrow = (imported.entry(soc, "Scale2D") for soc in ("ascend910b", "ascend310p"))
    assert (wide["output0"]["dtype"], narrow["output0"]["dtype"]) == ("float16,float32", "float16")
    assert ("dynamicFormat" in wide, "dynamicFormat" in narrow) == (True, False)
    assert wide["opFile"] == wide["opInterface"] == {"value": "scale2_d"}
    assert wide["attr_factor"]["defaultValue"] == "0.1"


def test_a_macro_may_hide_the_op_def(tmp_path, cache_folder):
    head, body = DEFINITION.split("namespace ops {")
    macro = "#define SCALE_OPDEF() " + body.removesuffix("}\n").replace("\n", " ")
    text = f"{head}{macro}\nnamespace ops {{\nSCALE_OPDEF()\n}}\n"
    files = PROJECT | {"scale/op_host/scale_def.cpp": text}
    assert list(Imported(tmp_path, files, cache=cache_folder).operators) == ["Scale2D"]


def test_an_op_def_that_does_not_compile_is_reported_at_its_line(tmp_path, cache_folder):
    files = PROJECT | {"scale/op_host/scale_def.cpp": DEFINITION.replace("Follow", "Folow")}
    with pytest.raises(UserError, match=r"scale_def\.cpp:9:1: error\[compile-error\]"):
        Imported(tmp_path, files, cache=cache_folder)
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize("part", ["scale2_d_.cpp", "scale_2d.cpp", "arch35/scale2_d.cpp"])
def test_a_part_that_is_named_like_the_kernel_is_not_taken_for_it(tmp_path, cache_folder, part):
    files = PROJECT | {f"scale/op_kernel/{part}": "class Part {};"}
    imported = Imported(tmp_path, files, cache=cache_folder)
    assert "file: op_kernel/scale2_d.cpp" in imported.spec("scale2d")


@pytest.mark.parametrize(
    ("call", "is_off"),
    [
        ("add_ops_compile_options(\nOP_NAME Scale2D\nOPTIONS -g --cce-auto-sync=off\n)", True),
        ("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", True),
        ("add_ops_compile_options(Other OPTIONS --cce-auto-sync=off)", False),
        ("# add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", False),
    ],
)
def test_auto_sync_is_read_from_cmake(tmp_path, cache_folder, call, is_off):
    imported = Imported(tmp_path, PROJECT | {"scale/CMakeLists.txt": call}, cache=cache_folder)
    assert ("auto_sync: false" in imported.spec("scale2d")) == is_off


def test_an_include_may_start_above_the_source(tmp_path, cache_folder):
    includes = '#include "source/scale/op_kernel/data.h"\n'
    files = PROJECT | {"scale/op_host/scale_def.cpp": includes + DEFINITION}
    files["scale/op_kernel/data.h"] = '#ifdef FAR\n#include "common/far.h"\n#endif\n'
    write_files(tmp_path, {"common/far.h": ""})
    imported = Imported(tmp_path, files, cache=cache_folder)
    cache = CompileCache(cache_folder, imported.root)
    built = build_host(cache, imported.operators["Scale2D"].host.files)
    assert "opdef" in HostLibrary(cache, built).operators["Scale2D"].parts
    assert imported.result.left_out[0].startswith("../common/far.h: scale/op_kernel/data.h")


@pytest.mark.parametrize(
    ("right", "wrong", "report"),
    [
        ("Follow", "Folow", "9: compile-error"),
        ("register/op_def_registry.h", "register/op_def_registy.h", "1: compile-error"),
        ("register/op_def_registry.h", "other_tiling.h", "1: compile-error"),
        ("register/op_def_registry.h", "atvoss/elewise/elewise_tiling.h", "1: unsupported"),
        ("register/op_def_registry.h", "tiling/hccl/hccl_tiling.h", "1: unsupported"),
        ("ge::FORMAT_ND, ge::FORMAT_ND", "ge::FORMAT_ND, " * 3, ": column-count"),
    ],
)
def test_an_unreadable_op_def_costs_only_its_operator(tmp_path, cache_folder, right, wrong, report):
    other = DEFINITION.replace("Scale2D", "Other").replace("SetTiling(Tile)", "SetTiling(nullptr)")
    files = PROJECT | {"other/op_host/other.cpp": other.replace(right, wrong)}
    imported = Imported(tmp_path / "all", files, cache=cache_folder)
    assert list(imported.operators) == ["Scale2D"]
    [line] = imported.result.left_out
    assert line.startswith("Other: other/op_host/other.cpp:")
    assert report in line
    with pytest.raises(UserError, match="nothing was written"):
        Imported(tmp_path / "named", files, cache=cache_folder, op_types=["Other", "Scale2D"])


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

    def library(*flags):
        return HostLibrary(
            cache, build_host(cache, sorted(folder.glob("op_host/*.cpp")), flags=flags)
        )

    tensor = TensorSpec("float16", (4, 1024))
    node = Node("AddOp", (tensor, tensor), (tensor,))
    launch = library("-DOP_TILING_LIB").tile(node, ChipTable().find("ascend910b"))
    assert (launch.block_dim, launch.data.data) == (4, (4096).to_bytes(8, "little"))
    assert "infer_shape" in library("-DOP_PROTO_LIB").operators["AddOp"].parts
    assert list(library().operators["AddOp"].parts) == ["opdef"]


def test_an_export_imports_with_the_same_entries(tmp_path, own_project, cache_folder):
    imported = Imported(tmp_path, exported(own_project), cache=cache_folder)
    [operator] = load_project(own_project).operators
    for config in operator.socs:
        assert imported.entry(config.soc, "AddOp") == config.entry


def test_imported_host_code_exports_as_a_project_again(tmp_path, cache_folder):
    first = Imported(tmp_path / "first", PROJECT, cache=cache_folder)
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
