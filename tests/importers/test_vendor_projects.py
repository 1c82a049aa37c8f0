import json
import os

import pytest

from opbuild.importers.importing import import_source
from opbuild.model.diagnostic import UserError
from opbuild.package.layout import shipped_files
from tests.importers.sources import (
    HEADER,
    INFER,
    INI,
    INI_FILE,
    KERNEL,
    PLUGIN,
    TBE_PROJECT,
    Imported,
    renamed,
)
from tests.projects import read_files, write_files

AICPU_PROJECT = {
    "cpukernel/op_info_cfg/aicpu_kernel/scale_op.ini": """\
        [ScaleOp]
        opInfo.engine=DNN_VM_AICPU
        opInfo.opKernelLib=CUSTAICPUKernel
        opInfo.computeCost=7
        """,
    "cpukernel/impl/kernels.cc": """\
        #include "utils/math.h"
        const char *const SCALE = "ScaleOp";
        REGISTER_CPU_KERNEL(SCALE, ScaleKernel);
        """,
    "cpukernel/impl/utils/math.h": "",
    "cpukernel/impl/utils/math.cc": "",
    "op_proto/scale_op.h": HEADER,
}


def test_kernels_and_host_code_are_copied_unchanged(tmp_path):
    gbk = f"// 推导\n{INFER}".replace("\n", "\r\n").encode("gbk")
    files = TBE_PROJECT | {"op_proto/scale_op.cc": gbk, "build.sh": "vendor_name=acme\n"}
    imported = Imported(tmp_path, files)
    copies = read_files(imported.root / "operators" / "scale_op")
    assert copies["scale_op.py"] == KERNEL.encode()
    assert copies["op_proto/scale_op.cc"] == gbk
    assert copies["op_proto/scale_op.h"] == HEADER.encode()
    assert imported.operators["ScaleOp"].host.provides == ("proto", "infer")
    assert imported.project.settings.vendor == "acme"


def test_a_prototype_that_no_source_includes_is_generated(tmp_path):
    files = {path: text for path, text in TBE_PROJECT.items() if not path.endswith(".cc")}
    assert Imported(tmp_path, files).operators["ScaleOp"].host.files == ()


def test_an_entry_may_be_shorter_than_its_prototype(tmp_path):
    header = HEADER.replace(".OUTPUT", ".OPTIONAL_INPUT(bias, T).ATTR(mode, Int, 1).OUTPUT")
    imported = Imported(tmp_path, TBE_PROJECT | {"op_proto/scale_op.h": header})
    assert len(imported.operators["ScaleOp"].prototype.inputs) == 2
    assert "input1" not in imported.entry("ascend910b")
    assert imported.entry("ascend910b")["attr"] == {"list": "factor"}


def test_a_plugin_is_restated_only_if_it_just_maps_a_name(tmp_path):
    plain = Imported(tmp_path / "plain", TBE_PROJECT | {"framework/tf_plugin/p.cc": PLUGIN})
    assert "tensorflow:\n    op: Scale\n" in plain.spec()
    text = PLUGIN.replace("AutoMappingByOpFn", "Parse")
    own = Imported(tmp_path / "own", TBE_PROJECT | {"framework/tf_plugin/p.cc": text})
    assert "plugin" in own.operators["ScaleOp"].host.provides


def test_a_plugin_for_another_type_is_reported(tmp_path):
    files = TBE_PROJECT | {"framework/tf_plugin/p.cc": PLUGIN.replace("ScaleOp", "Other")}
    [line] = Imported(tmp_path, files).result.left_out
    assert line.startswith("framework/tf_plugin/p.cc: it is for Other")


def test_common_code_is_copied_once_and_its_includes_still_resolve(tmp_path):
    first = TBE_PROJECT | {"op_proto/scale_op.cc": f'#include "log.h"\n{INFER}'}
    helpers = {"common/log.h": "// the log\n", "common/log.cc": ""}
    imported = Imported(tmp_path, first | renamed(first, "OtherOp", "other_op") | helpers)
    for operator in imported.operators.values():
        assert "shared/source/common/log.cc" in operator.host.files
        assert operator.socs[0].kernels[0].file.startswith(operator.folder)
    forward = (imported.root / "shared/source/op_proto/log.h").read_text()
    assert forward.endswith('#include "../common/log.h"\n')


def test_python_helpers_and_a_dynamic_twin_ship_where_they_lay(tmp_path):
    files = TBE_PROJECT | {
        INI_FILE: INI + "dynamicShapeSupport.flag=true\n",
        "tbe/impl/scale_op.py": f"from impl.util import (\n    tiles,\n)\n{KERNEL}",
        "tbe/impl/dynamic/scale_op.py": KERNEL,
        "tbe/impl/util/tiles.py": "",
        "tbe/impl/util/unused.py": "",
    }
    shipped = shipped_files("v", Imported(tmp_path, files).operators["ScaleOp"])
    installed = [path.split("v_impl/")[1] for path in shipped]
    assert installed == [source.split("/impl/")[1] for source in shipped.values()]
    assert sorted(installed) == ["dynamic/scale_op.py", "scale_op.py", "util/tiles.py"]


def test_an_ai_cpu_kernel_is_found_by_its_registration(tmp_path):
    imported = Imported(tmp_path, AICPU_PROJECT)
    [config] = imported.operators["ScaleOp"].socs
    assert list(config.entry) == ["opInfo"]
    assert config.entry["opInfo"]["computeCost"] == "7"
    assert [column.inputs[0].dtype for column in config.columns()] == ["float16", "float32"]
    assert list(map(os.path.basename, config.kernels[0].helpers)) == ["math.cc", "math.h"]


def test_an_operator_may_run_on_both_kinds_of_core(tmp_path):
    operator = Imported(tmp_path, TBE_PROJECT | AICPU_PROJECT).operators["ScaleOp"]
    modes = {config.soc: config.kernels[0].mode for config in operator.socs}
    assert modes == {"aicpu": "aicpu", "ascend910b": "dsl"}


def test_test_files_come_with_the_files_that_they_name(tmp_path):
    def case(expect):
        return json.dumps([{"case_name": "a", "op": "ScaleOp", "calc_expect_func_file": expect}])

    files = TBE_PROJECT | {
        "testcases/st/ascend310/case.json": case("../expect.py:expect"),
        "testcases/st/ascend910/case.json": case("golden.py:expect"),
        "testcases/st/ascend910/golden.py": "",
        "testcases/st/expect.py": "",
        "testcases/ut/test_first_impl.py": 'import cases\nOpUT("ScaleOp")',
        "testcases/ut/cases.py": 'DATA = "data/x.bin"',
        "testcases/ut/data/x.bin": b"\xff",
        "testcases/ut/test_other_impl.py": 'OpUT("Other")',
    }
    copies = read_files(Imported(tmp_path, files).root / "operators" / "scale_op")
    assert copies["case.json"].decode() == case("expect.py:expect")
    assert copies["case_ascend910.json"].decode() == case("golden_ascend910.py:expect")
    assert {"expect.py", "golden_ascend910.py", "test_first_impl.py", "data/x.bin"} < set(copies)
    assert {"test_other_impl.py", "golden.py"}.isdisjoint(copies)


def test_linked_folders_are_read_once(tmp_path):
    write_files(tmp_path / "elsewhere", TBE_PROJECT)
    source = tmp_path / "source"
    source.mkdir()
    for name, target in (("a", "../elsewhere"), ("b", "../elsewhere"), ("up", ".."), ("c", "c")):
        (source / name).symlink_to(target)
    assert len(Imported(tmp_path, {}).operators["ScaleOp"].host.files) == 1


def test_importing_again_changes_nothing_and_never_overwrites(tmp_path):
    imported = Imported(tmp_path, TBE_PROJECT)
    before = read_files(imported.root)
    import_source(tmp_path / "source", imported.root)
    assert read_files(imported.root) == before

    write_files(imported.root, {"operators/scale_op/scale_op.py": "# edited\n" + KERNEL})
    write_files(tmp_path / "source", renamed(TBE_PROJECT, "OtherOp", "other_op"))
    before = read_files(imported.root)
    with pytest.raises(UserError, match=r"scale_op/scale_op\.py"):
        import_source(tmp_path / "source", imported.root)
    assert read_files(imported.root) == before

    import_source(tmp_path / "source", imported.root, op_types=["OtherOp"])
    assert sorted(os.listdir(imported.root / "operators")) == ["other_op", "scale_op"]


def test_a_type_that_the_project_has_elsewhere_is_refused(tmp_path):
    imported = Imported(tmp_path, TBE_PROJECT)
    (imported.root / "operators/scale_op").rename(imported.root / "operators/mine")
    with pytest.raises(UserError, match="mine declares ScaleOp already"):
        import_source(tmp_path / "source", imported.root)


def test_a_failure_while_files_move_takes_back_those_that_moved(tmp_path, monkeypatch):
    source = write_files(tmp_path / "source", TBE_PROJECT)
    rename = os.rename

    def failing(old, new):
        if new.name == "schemas":
            raise OSError("the disk is full")
        rename(old, new)

    monkeypatch.setattr(os, "rename", failing)
    with pytest.raises(OSError, match="full"):
        import_source(source, tmp_path / "new" / "project")
    assert not (tmp_path / "new").exists()
