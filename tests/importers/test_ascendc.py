import pytest

from opbuild.model.diagnostic import UserError
from opbuild.native.cache import CompileCache
from opbuild.native.host import HostLibrary, build_host
from tests.importers.sources import ASCENDC_PROJECT, OP_DEF, Imported
from tests.projects import write_files


def test_the_op_def_is_run_and_the_sources_are_kept(tmp_path, cache_folder):
    imported = Imported(tmp_path, ASCENDC_PROJECT, cache=cache_folder)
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
    head, body = OP_DEF.split("namespace ops {")
    macro = "#define SCALE_OPDEF() " + body.removesuffix("}\n").replace("\n", " ")
    text = f"{head}{macro}\nnamespace ops {{\nSCALE_OPDEF()\n}}\n"
    files = ASCENDC_PROJECT | {"scale/op_host/scale_def.cpp": text}
    assert list(Imported(tmp_path, files, cache=cache_folder).operators) == ["Scale2D"]


def test_an_op_def_that_does_not_compile_is_reported_at_its_line(tmp_path, cache_folder):
    files = ASCENDC_PROJECT | {"scale/op_host/scale_def.cpp": OP_DEF.replace("Follow", "Folow")}
    with pytest.raises(UserError, match=r"scale_def\.cpp:9:1: error\[compile-error\]"):
        Imported(tmp_path, files, cache=cache_folder)
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize("part", ["scale2_d_.cpp", "scale_2d.cpp", "arch35/scale2_d.cpp"])
def test_a_part_that_is_named_like_the_kernel_is_not_taken_for_it(tmp_path, cache_folder, part):
    files = ASCENDC_PROJECT | {f"scale/op_kernel/{part}": "class Part {};"}
    imported = Imported(tmp_path, files, cache=cache_folder)
    assert "file: op_kernel/scale2_d.cpp" in imported.spec("scale2d")


@pytest.mark.parametrize(
    ("call", "is_off"),
    [
        ("add_ops_compile_options(\nOP_NAME Scale2D\nOPTIONS -g --cce-auto-sync=off\n)", True),
        ("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", True),
        ("npu_op_kernel_options(kernels Scale2D OPTIONS --cce-auto-sync=off)", True),
        ("add_ops_compile_options(Other OPTIONS --cce-auto-sync=off)", False),
        ("# add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)", False),
    ],
)
def test_auto_sync_is_read_from_cmake(tmp_path, cache_folder, call, is_off):
    imported = Imported(
        tmp_path, ASCENDC_PROJECT | {"scale/CMakeLists.txt": call}, cache=cache_folder
    )
    assert ("auto_sync: false" in imported.spec("scale2d")) == is_off


def test_macros_that_surely_hold_are_read_from_cmake(tmp_path, cache_folder):
    cmake = """
    if(DEBUG)
        add_ops_compile_options(ALL OPTIONS -DDUMP)
    endif()
    add_ops_compile_options(ALL OPTIONS -DFAST "-DTILE=0x10" -DSIZE=${SIZE} -I../inc)
    add_ops_compile_options(Scale2D COMPUTE_UNIT Ascend310P3 OPTIONS -DOLD=1)
    add_ops_compile_options(Other OPTIONS -DOTHER)
    """
    files = ASCENDC_PROJECT | {"scale/op_kernel/CMakeLists.txt": cmake}
    imported = Imported(tmp_path, files, cache=cache_folder)
    older, newer = (
        dict(soc.kernels[0].compile.defines) for soc in imported.operators["Scale2D"].socs
    )
    assert (older, newer) == (newer | {"OLD": "1"}, {"FAST": "1", "TILE": "0x10"})
    assert "-DDUMP -DSIZE=${SIZE} -I../inc:" in imported.result.operators[0].draft.notes[0]


def test_an_include_may_start_above_the_source(tmp_path, cache_folder):
    includes = '#include "source/scale/op_kernel/data.h"\n'
    files = ASCENDC_PROJECT | {"scale/op_host/scale_def.cpp": includes + OP_DEF}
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
        ("register/op_def_registry.h", "atvoss/util/dag.h", "1: unsupported"),
        ("register/op_def_registry.h", "hccl/hcom.h", "1: unsupported"),
        ("ge::FORMAT_ND, ge::FORMAT_ND", "ge::FORMAT_ND, " * 3, ": column-count"),
    ],
)
def test_an_unreadable_op_def_costs_only_its_operator(tmp_path, cache_folder, right, wrong, report):
    other = OP_DEF.replace("Scale2D", "Other").replace("SetTiling(Tile)", "SetTiling(nullptr)")
    files = ASCENDC_PROJECT | {"other/op_host/other.cpp": other.replace(right, wrong)}
    imported = Imported(tmp_path / "all", files, cache=cache_folder)
    assert list(imported.operators) == ["Scale2D"]
    [line] = imported.result.left_out
    assert line.startswith("Other: other/op_host/other.cpp:")
    assert report in line
    with pytest.raises(UserError, match="nothing was written"):
        Imported(tmp_path / "named", files, cache=cache_folder, op_types=["Other", "Scale2D"])
