"""What validates reaches CANN as it was declared; what could not is refused."""

import pytest

from opbuild import Registry, TensorDesc
from opbuild.emit.cpp import host_sources
from opbuild.model.releases import DEFAULT_RELEASE
from opbuild.package.problems import project_problems
from opbuild.package.wrapper import wrappers
from opbuild.spec import load_project
from tests.projects import write_files
from tests.spec.reading import INI, INI_TEXT, KERNEL, OP, diagnostics, entry, operator, places

DSL_KERNEL = "kernel:\n  mode: dsl\n  file: scale.py\n"


def use_ascend_c(project, source="void k(X x, Y y, W workspace, T tiling) {}\n"):
    project.write("operators/scale/k.cpp", source)
    project.replace(OP, DSL_KERNEL, "kernel: {mode: ascendc, file: k.cpp}\n")


@pytest.mark.parametrize(
    ("written", "shipped"),
    [
        ("input0.for_bin_dtype=half, DT_FLOAT,fp64,float", "float16,float32,double,float"),
        ("input0.unknownshape_format=nd,FORMAT_NCHW", "ND,NCHW"),
        ("heavyOp.flag=True", "true"),
        ("precision_reduce.flag=FALSE", "false"),
        ("output0.needCompile=True", "True"),
        ("dynamicShapeSupport.flag=False", "False"),
        ("output0.initValue=0 ; zeroed", "0"),
        ('output0.initValue={"a": "b #c"}  # note', '{"a": "b #c"}'),
    ],
)
def test_an_ini_s_spelling_changes_only_where_cann_never_uses_it(project, written, shipped):
    project.write(INI, f"{INI_TEXT}{written}\n")
    group, key = written.partition("=")[0].split(".")
    assert entry(project, "ascend310")[group][key] == shipped


def test_info_is_respelt_like_an_ini(project):
    project.append(OP, "info: {tensors.dtype: half, input0.format: nd, heavyOp.flag: 'True'}\n")
    shipped = entry(project)
    assert (shipped["output0"]["dtype"], shipped["input0"]["format"]) == ("float16", "ND")
    assert shipped["heavyOp"] == {"flag": "true"}


def test_the_ai_cpu_has_spellings_of_its_own(project):
    spec = "op: ScaleOp\ninputs: {x: {dtype: half}}\nsocs:\n  aicpu:\n"
    project.write(OP, spec + "    info: {opInfo.flagAsync: true, input0.type: [half, DT_INT8]}\n")
    project.write("operators/scale/golden.py", "def golden(x): ...\n")
    shipped = entry(project, "aicpu")
    assert shipped["opInfo"]["flagAsync"] == "True"
    assert shipped["input0"]["type"] == "DT_FLOAT16,DT_INT8"


def test_an_alias_ships_under_its_input_s_name(project):
    project.replace(OP, "y: {dtype: T, shape: x.shape}", "y: {alias: x}")
    assert entry(project)["output0"] == entry(project)["input0"]
    sources = host_sources(load_project(project.root))
    assert ".OUTPUT(x, " in sources["operators/ScaleOp/proto.h"]
    assert 'Output("x")' in sources["operators/ScaleOp/op_def.cpp"]


def test_an_ascend_c_kernel_knows_an_alias_by_its_own_name(project):
    use_ascend_c(project)
    project.replace(OP, "y: {dtype: T, shape: x.shape}", "y: {alias: x}")
    [wrapper] = wrappers("acme", operator(project), DEFAULT_RELEASE).values()
    assert b"'outputs': [{'name': 'y'" in wrapper


@pytest.mark.parametrize(
    ("count", "severities"),
    [(1, ["error"]), (2, ["warning"]), (3, ["warning"]), (4, []), (5, []), (6, ["error"])],
)
def test_an_ascend_c_entry_takes_the_workspace_and_the_tiling(project, count, severities):
    use_ascend_c(project, f"void k({', '.join(['GM_ADDR'] * count)}) {{}}\n")
    assert [diagnostic.severity for diagnostic in diagnostics(project)] == severities


def test_an_output_named_like_an_input_is_its_alias(project):
    project.replace(OP, "  y: {", "  x: {")
    assert operator(project).prototype.outputs[0].alias == "x"


@pytest.mark.parametrize("key", ["dtype", "infer_dtype"])
def test_an_output_can_have_an_input_s_dtype(project, key):
    project.replace(OP, "y: {dtype: T", f"y: {{{key}: x.dtype")
    assert entry(project)["output0"]["dtype"] == "float16"


def test_a_type_attribute_without_values_has_the_operator_s_dtypes(project):
    project.replace(OP, "{type: float, default: 2.0}", "{type: type, default: int32}")
    project.replace(OP, "y: {dtype: T", "y: {dtype: factor")
    assert entry(project)["output0"]["dtype"] == "int32,float16"


def test_only_an_operator_without_a_kernel_may_have_shapes_alone(project):
    project.replace(OP, "variants:\n  T: [float16]\n", "")
    project.replace(OP, "dtype: T", "doc: any")
    assert {item.code for item in diagnostics(project)} == {"missing-dtype"}
    project.replace(OP, DSL_KERNEL, "")
    assert entry(project)["dynamicFormat"] == {"flag": "true"}
    op = Registry(load_project(project.root)).create("scale", "ScaleOp")
    assert op.set_input("x", TensorDesc([2], "int8")).infer() == {"y": TensorDesc([2], "int8")}


def test_what_a_listed_helper_imports_ships_too(project):
    project.replace(OP, "  mode:", "  helpers: [plugin.py, table.txt]\n  mode:")
    files = {"plugin.py": "import deep", "deep.py": "", "table.txt": "1 2"}
    write_files(project.root / "operators/scale", files)
    helpers = operator(project).socs[0].kernels[0].helpers
    assert [file.rpartition("/")[2] for file in helpers] == ["deep.py", "plugin.py", "table.txt"]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("kernel:", "verify:\n  - check: ! x.size > 4\nkernel:", "syntax"),
        ("kernel:", "host: {files: [], provides: [tiling]}\nkernel:", "bad-value"),
        ("kernel:", "tiling: {data: {a: {count: 1, value: [1, 2]}}}\nkernel:", "bad-value"),
        (DSL_KERNEL, "tiling: {block_dim: 1}\n", "unused-tiling"),
        ("x.shape}", "x.shape, count: 2}", "bad-value"),
        (
            "x: {dtype: T}",
            "x: {dtype: T}\n  w: {dtype: T, kind: dynamic}\n  w0: {dtype: T, kind: optional}",
            "name-clash",
        ),
        ("x.shape}", "x.shape, alias: x}\n  z: {alias: x}", "name-clash"),
        ("y: {dtype: T", "y: {alias: x, dtype: int8", "bad-value"),
        ("y: {dtype: T", "y: {alias: x, kind: dynamic", "bad-value"),
        ("kernel:", "verify: [{check: x.size < soc.ub_bytes}]\nkernel:", "not-enforced"),
        ("op: ScaleOp", "op: Operator", "bad-name"),
        ("op: ScaleOp", "op: class", "bad-name"),
        ("op: ScaleOp", "op: EOF", "bad-name"),
    ],
)
def test_what_could_not_ship_as_declared(project, old, new, code):
    project.write("operators/scale/scale.py", "def scale(*arguments): ...\n")
    project.replace(OP, old, new)
    assert [item.code for item in diagnostics(project)] == [code]


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ("errno: 1", ["bad-name"]),
        ("int64_t: 1", ["bad-name"]),
        ("data_ptr_: 1", ["bad-name"]),
        ("offset: {count: 1, value: [1]}", ["bad-name"]),
        ("tail: 1, tail_offset: 2", ["name-clash"]),
        ("a_: 1, set_a: 2", ["name-clash"]),
        ("get_a: 1, a_offset_: 2", ["name-clash"]),
        ("a: 1, a_: 2, get: 3, offset: 4, set_b: 5, b: 6", []),
    ],
)
def test_fields_that_cann_s_tiling_macros_cannot_hold(project, fields, codes):
    use_ascend_c(project)
    project.append(OP, f"tiling: {{data: {{{fields}}}}}\n")
    assert [item.code for item in diagnostics(project)] == codes


def test_a_default_dtype_that_no_column_has(project):
    project.replace(OP, "{type: float, default: 2.0}", "{type: type, default: int32}")
    project.replace(OP, "y: {dtype: T", "y: {dtype: factor")
    project.replace(OP, "  T: [", "  factor: int8\n  T: [")
    assert places(project) == ["op.yaml:8:3 bad-value"]


def test_an_ai_cpu_kernel_has_no_condition(project):
    project.write("operators/scale/k.cc", "")
    project.write("operators/scale/soc/aicpu.yaml", "kernel: {mode: aicpu, file: k.cc, when: true}")
    assert places(project) == ["aicpu.yaml:1:41 bad-value"]


def test_a_lone_kernel_s_condition_ships_in_a_selector(project):
    project.replace(OP, "  mode:", "  when: x.size > 1\n  mode:")
    assert "operators/ScaleOp/selector.cpp" in host_sources(load_project(project.root))


def test_allowed_values_with_a_comma_are_left_to_the_verifier(project):
    project.replace(
        OP, "{type: float, default: 2.0}", "{type: string, values: ['a,b', c], default: c}"
    )
    assert entry(project)["attr_factor"]["value"] == "all"


@pytest.mark.parametrize(("inputs", "codes"), [(189, []), (190, ["limit"])])
def test_workspace_and_tiling_count_as_arguments(project, inputs, codes):
    use_ascend_c(project, "DEFINE_KERNEL(k)")
    more = "".join(f"  w{n}: {{dtype: T, kind: optional}}\n" for n in range(inputs - 1))
    project.replace(OP, "attrs:", f"{more}attrs:")
    assert [item.code for item in diagnostics(project)] == codes


def test_import_module_finds_an_installed_helper_only_relatively(project):
    project.write("operators/scale/extra.py", "")
    project.append(KERNEL, "import importlib\nimportlib.import_module('extra')\n")
    assert places(project) == ["scale.py:9:1 helper-import"]
    project.replace(KERNEL, "'extra'", "'.extra', __package__")
    assert operator(project).socs[0].kernels[0].helpers == ("operators/scale/extra.py",)


def test_overlays_in_a_misnamed_folder(project):
    project.write("operators/scale/socs/ascend310.yaml", "{}")
    assert places(project) == ["socs:1:1 stray-file"]


def test_host_code_outside_the_project(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "host.cpp"
    outside.touch()
    project.append(OP, f"host: {{files: [{outside}]}}\n")
    [problem] = project_problems(load_project(project.root), project.root)
    assert problem.code == "file-outside"
