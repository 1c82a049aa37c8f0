import os
import subprocess
import sys

import pytest
from msgspec.structs import replace

from opbuild.emit.cpp import host_libraries, host_sources, kernel_tiling_struct, plan_libraries
from opbuild.emit.cpp.libraries import distinct_units
from opbuild.model.tiling_layout import lay_out
from opbuild.native.compiler import find_compiler
from opbuild.native.host import info_entry
from tests.emit.cpp.specs import CHOOSER, CHOOSER_FILES, EVERYTHING, FILES
from tests.emit.cpp.twins import load_generated
from tests.expr.specs import project_of
from tests.native.projects import Project

SHORT_INI = """
    [Blend]
    input0.name=x
    input0.dtype=float16,float16
    input0.format=ND,NC1HWC0
    input0.unknownshape_format=ND,ND
    input0.paramType=required
    input0.shape=all
    output0.name=y
    output0.dtype=float16,float16
    output0.format=ND,NC1HWC0
    output0.paramType=required
    output0.shape=all
    op.pattern=formatAgnostic
"""
BLEND = """
    op: Blend
    variants: {T: [float16, float32, int8]}
    inputs:
      x: {dtype: T}
      sizes: {dtype: int32, kind: optional}
    attrs:
      gain: {type: float, default: 0.5}
      axes: {type: list_int, default: [0]}
      name: {type: string, required: false}
    outputs:
      y: {dtype: T, shape: sizes.value if sizes.present else x.shape}
    socs: {ascend910b: {}}
"""


@pytest.mark.parametrize("cann", ["8.1", "8.5"])
def test_the_op_def_gives_back_the_information_library(tmp_path, cache_folder, cann):
    files = CHOOSER_FILES | {"Blend/soc/ascend310p.ini": SHORT_INI}
    settings = f"socs: [ascend910b, ascend310p]\ncann: {cann}"
    declared = project_of(tmp_path, BLEND, CHOOSER, files=files, settings=settings)
    has_macro = cann == "8.5"
    assert ("operators/Blend/op_def_ascend310p.cpp" in host_sources(declared)) == has_macro

    library = load_generated(declared, Project(tmp_path, cache_folder), kinds=["op_def"])
    for operator in declared.operators:
        definition = library.operators[operator.type].definition
        assert set(definition.configs) == {config.soc for config in operator.socs}
        for config in operator.socs:
            found = definition.configs[config.soc]
            assert found.problem is None
            assert found.from_overlay == (config.from_overlay and has_macro)
            derived = info_entry(definition, config.soc)
            for group, stated in config.entry.items():
                assert stated.items() <= derived[group].items(), (config.soc, group)


def test_the_kernels_struct_has_the_layout_of_the_data(tmp_path):
    _, operator = project_of(tmp_path, CHOOSER, EVERYTHING, files=FILES).operators
    tiling = operator.socs[0].kernels[0].tiling
    layout = lay_out(tiling, "ascendc")
    claims = [f"offsetof(OpTilingData, {f.name}) == {f.offset_bytes}" for f in layout.fields]
    claims.append(f"sizeof(OpTilingData) == {layout.size_bytes}")
    source = "#include <cstddef>\n#include <cstdint>\n" + kernel_tiling_struct("Op", tiling)
    source += "".join(f"static_assert({claim});\n" for claim in claims)
    command = [*find_compiler().command, "-std=c++17", "-fsyntax-only", "-x", "c++", "-"]
    subprocess.run(command, input=source.encode(), check=True)


def test_sources_do_not_depend_on_hash_order(tmp_path):
    project_of(tmp_path, CHOOSER, EVERYTHING, files=FILES)
    code = "from opbuild.emit import cpp; from opbuild import spec\n"
    code += "print(ascii(cpp.host_sources(spec.load_project('.'))))"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_a_project_without_prototypes_has_no_sources(tmp_path):
    declared = project_of(tmp_path, BLEND)
    (operator,) = declared.operators
    assert host_sources(replace(declared, operators=(replace(operator, prototype=None),))) == {}


def test_adding_an_operator_changes_one_unit_of_each_kind():
    def units(count):
        kinds = ("proto", "infer")
        paths = [f"operators/Op{number}/{kind}.cpp" for number in range(count) for kind in kinds]
        return set(distinct_units(plan_libraries(dict.fromkeys(paths, ""), {})))

    assert len(units(200)) == 2 * 8
    assert len(units(201) - units(200)) == 2


def compiled_units(root, spec):
    files = {"Own/own.cpp": ""}
    libraries = host_libraries(project_of(root, spec, files=files))
    return distinct_units(library for library in libraries if library.packaged)


OWN = """
    op: Own
    inputs: {x: {dtype: float16}}
    outputs: {y: {dtype: float16, shape: x.shape}}
    host: {files: [own.cpp], provides: [proto, infer]}
"""


def test_a_handwritten_prototype_is_compiled_once_and_needs_no_runtime(tmp_path):
    units = compiled_units(tmp_path, OWN + "    plugins: {tensorflow: {op: Own}}")
    assert [unit.source for unit in units] == [
        "project/operators/Own/own.cpp",
        "units/tensorflow_plugin_0.cpp",
    ]


@pytest.mark.parametrize("provides", ["[]", "[infer, tiling]", "[opdef, infer]"])
def test_a_file_that_may_tile_is_compiled_for_both_roles(tmp_path, provides):
    units = compiled_units(tmp_path, OWN.replace("[proto, infer]", provides))
    roles = {unit.flags[0] for unit in units if unit.source.endswith("own.cpp")}
    assert roles == {"-DOP_PROTO_LIB", "-DOP_TILING_LIB"}


@pytest.mark.parametrize(("cann", "standard"), [("8.1", "c++11"), ("8.5", "c++17")])
def test_the_release_chooses_the_language_standard(tmp_path, cann, standard):
    declared = project_of(tmp_path, BLEND, settings=f"socs: [ascend910b]\ncann: {cann}")
    assert f" -std={standard} " in host_sources(declared)["build.sh"]


def test_a_built_in_operator_is_marked_for_tiling_of_the_authors_own(tmp_path):
    spec = """
        op: Abs
        inputs: {x: {dtype: int32, value_read_by: tiling}}
        outputs: {y: {dtype: int32, shape: x.shape}}
        host: {builtin: true, files: [own.cpp], provides: [tiling]}
        allow: [builtin-clash]
    """
    sources = host_sources(project_of(tmp_path, spec, files={"Abs/own.cpp": ""}))
    assert ".TilingInputsDataDependency({0})" in sources["operators/Abs/infer.cpp"]
    assert "InferShape" not in sources["operators/Abs/infer.cpp"]
