"""What is read from a repository's CMake files."""

import pytest

from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.source_tree import ImportedTree
from opbuild.model.soc import ChipTable
from tests.projects import write_files

CALL = "add_ops_compile_options(OP_NAME Own OPTIONS -DON)"


def build_of(tmp_path, text, soc="ascend910b", **others):
    root = write_files(tmp_path / "source", {"math/own/op_host/CMakeLists.txt": text, **others})
    return OwnBuild(ImportedTree(root, tmp_path / "project"), ChipTable(), "math/own", "Own", soc)


@pytest.mark.parametrize(
    ("text", "defines", "unread"),
    [
        (CALL, ["ON"], []),
        (f"# {CALL}", [], []),
        (f"#[[\n{CALL}\n]]", [], []),
        (f"if(DEBUG)\n{CALL}\nendif()", [], ["-DON"]),
        (f"IF (BUILD_OPEN_PROJECT)\n{CALL}\nENDIF()", ["ON"], []),
        (f'if(UNIT STREQUAL "ascend950")\n{CALL}\nendif()', [], []),
        (f'if(UNIT STREQUAL "ascend950")\nelse()\n{CALL}\nendif()', ["ON"], []),
        (f'if(DEBUG)\nelseif("ascend910b" IN_LIST UNITS)\n{CALL}\nendif()', [], ["-DON"]),
        (f'if(DEBUG OR NOT UNIT STREQUAL "ascend950")\n{CALL}\nendif()', ["ON"], []),
        (f"function(f)\n{CALL}\nendfunction()", [], ["-DON"]),
        ("set(A -DX -DY)\nlist(APPEND A -DZ)\nadd_ops_compile_options(ALL ${A})", [*"XYZ"], []),
        ("add_kernel_sources(COMPUTE_UNITS ascend950 OPTIONS -DON)", [], []),
    ],
)
def test_which_macros_hold(tmp_path, text, defines, unread):
    options = build_of(tmp_path, text).kernel
    assert (list(options.defines), options.unread) == (defines, unread)


def test_folders_and_files_for_each_soc(tmp_path):
    text = """
    set(UNITS "ascend310p" "ascend950")
    add_modules_sources(COMPUTE_UNIT ${UNITS} TILING_DIR arch22 arch35 DEPENDENCIES other)
    add_kernel_sources(KERNEL_SRC arch35/own.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false)
    target_include_directories(tiling PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/../../inc ${UNKNOWN})
    """
    old, new = (build_of(tmp_path, text, soc) for soc in ("ascend310p", "ascend950"))
    assert (old.tiling_folder, old.kernel_file, old.kernel.auto_sync) == ("arch22", None, True)
    assert (new.tiling_folder, new.kernel_file) == ("arch35", "arch35/own.cpp")
    assert not new.kernel.auto_sync
    assert (old.host.include, old.dependencies) == (["math/inc"], ["other"])


def test_the_repository_s_table_of_kernels_turns_auto_sync_off(tmp_path):
    table = '[\n{"name": "Own", "compute_units": ["ascend910b"], "auto_sync": false},\n]'
    files = {"scripts/kernel/binary_config/ascendc_config.json": table}
    assert not build_of(tmp_path, "", **files).kernel.auto_sync
    assert build_of(tmp_path, "", "ascend310p", **files).kernel.auto_sync
