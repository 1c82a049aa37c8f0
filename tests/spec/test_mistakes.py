"""Each mistake is reported once, at its place, with a hint that leads to the repair."""

import pytest

from opbuild.spec.display import render_diagnostics
from tests.spec.reading import INI, INI_TEXT, KERNEL, OP, TESTS, diagnostics, places

GOLDEN = "operators/scale/golden.py"

# The file, its text before and after, the diagnostic, and a part of its hint.
MISTAKES = {
    "key": (OP, "inputs:", "inptus:", "op.yaml:4:1 unknown-key", "'inputs'"),
    "nested key": (OP, "x: {dtype", "x: {dtpye", "op.yaml:5:7 unknown-key", "'dtype'"),
    "required key": (OP, "  mode: dsl", "  mod: dsl", "op.yaml:11:3 unknown-key", "'mode'"),
    "missing key": (OP, "  mode: dsl\n", "", "op.yaml:10:1 missing-key", "API"),
    "mode": (OP, "mode: dsl", "mode: dls", "op.yaml:11:9 unknown-value", "'dsl'"),
    "dtype": (OP, "[float16]", "[flaot16]", "op.yaml:3:7 unknown-dtype", "'float16'"),
    "format": (OP, "x: {", "x: {format: NCWH, ", "op.yaml:5:15 unknown-format", "did you mean"),
    "dtype list": (
        OP,
        "x: {dtype: T}",
        "x: {dtype: [half]}",
        "op.yaml:5:14 wrong-type",
        "variants",
    ),
    "repeated key": (OP, "attrs:", "op: Again\nattrs:", "op.yaml:6:1 duplicate-key", "line 1"),
    "default": (OP, "default: 2.0", "default: two", "op.yaml:7:34 attr-type", "number"),
    "attr type": (OP, "type: float", "type: flaot", "op.yaml:7:18 unknown-value", "'float'"),
    "name": (OP, "op: ScaleOp", "op: Scale-Op", "op.yaml:1:5 bad-name", "letters"),
    "built-in": (OP, "op: ScaleOp", "op: Relu", "op.yaml:1:5 builtin-clash", "ReluCustom"),
    "not built in": (
        OP,
        "attrs:",
        "host: {builtin: true}\nattrs:",
        "op.yaml:1:5 not-builtin",
        "remove",
    ),
    "expression": (OP, "x.shape", "z.shape", "op.yaml:9:24 unknown-name", "x"),
    "syntax": (OP, "  mode: dsl", "\tmode: dsl", "op.yaml:11:1 syntax", "tabs"),
    "no kernel": (OP, "scale.py", "scael.py", "op.yaml:12:9 missing-file", "'scale.py'"),
    "kernel syntax": (KERNEL, "data, factor)", "data, factor", "scale.py:6:23 syntax", "Python"),
    "no entry": (KERNEL, "def scale(", "def scale2(", "op.yaml:12:9 missing-entry", "'scale2'"),
    "too few": (KERNEL, "y, factor, ", "y, ", "scale.py:4:1 kernel-signature", "x, y, factor"),
    "too many": (KERNEL, "y, factor, ", "y, factor, z, ", "scale.py:4:1 kernel-signature", "x, y"),
    "swapped": (KERNEL, "y, factor, ", "factor, y, ", "scale.py:4:1 kernel-signature", "x, y"),
    "golden": (GOLDEN, "x, factor)", "x, facter)", "golden.py:1:15 golden-signature", "'factor'"),
    "soc": ("opbuild.yaml", "910b", "901b", "opbuild.yaml:3:8 unknown-soc", "ascend910b"),
    "chip": ("opbuild.yaml", "ascend910b", "Ascend910B", "opbuild.yaml:3:8 ambiguous-soc", "first"),
    "vendor": ("opbuild.yaml", "acme", "built-in", "opbuild.yaml:1:9 bad-name", "letters"),
    "case input": (TESTS, "x:", "xx:", "tests.yaml:5:7 unknown-name", "'x'"),
    "case data": (TESTS, "shape: [3, 5]", "value: [[1], []]", "tests.yaml:5:18 bad-value", "rows"),
    "huge case": (TESTS, "[3, 5]", "[99999, 99999]", "tests.yaml:5:18 limit", "elements"),
}


def test_the_project_is_sound_before_each_mistake(project):
    assert diagnostics(project) == []


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(project, name):
    file, old, new, place, hint = MISTAKES[name]
    project.replace(file, old, new)
    assert places(project) == [place]
    assert hint in diagnostics(project)[0].hint


def test_all_mistakes_appear_in_one_run(project):
    project.write(INI, INI_TEXT)
    for name in ("key", "dtype", "default", "too few", "soc", "case input"):
        project.replace(*MISTAKES[name][:3])
    project.replace(INI, "input0.format=ND,ND", "input0.format=ND")
    project.replace(INI, "input0.name=x", "input0.name=data")
    assert sorted(diagnostic.code for diagnostic in diagnostics(project)) == [
        "attr-type",
        "column-count",
        "ini-mismatch",
        "kernel-signature",
        "unknown-dtype",
        "unknown-key",
        "unknown-name",
        "unknown-soc",
    ]


def test_a_mistake_is_shown_with_its_line(project):
    project.write(INI, INI_TEXT)
    project.replace(OP, "[float16]", "[flaot16]")
    assert render_diagnostics(project.root, diagnostics(project)) == (
        "operators/scale/op.yaml:3:7: error[unknown-dtype]: unknown dtype 'flaot16'\n"
        "    3 |   T: [flaot16]\n"
        "      |       ^\n"
        "  hint: did you mean 'float16'?"
    )


def test_info_settings_are_checked_like_an_ini(project):
    project.append(OP, "info:\n  input0.format: [ND, NCHW]\n  heavyOp.flg: true\n")
    assert places(project) == ["op.yaml:14:3 column-count", "op.yaml:15:3 unknown-info-key"]


def test_an_operator_type_is_declared_once(project):
    project.add_operator("twin")
    project.replace("operators/twin/op.yaml", "TwinOp", "ScaleOp")
    assert places(project) == ["op.yaml:1:5 duplicate-op"]


@pytest.mark.parametrize("file", [OP, "opbuild.yaml"])
def test_a_clash_with_a_built_in_can_be_waived(project, file):
    project.replace(OP, "ScaleOp", "Relu")
    project.append(file, "allow: [builtin-clash]\n")
    assert places(project) == []


def test_a_mistake_that_breaks_the_build_cannot_be_waived(project):
    project.append(OP, "allow: [unknown-dtype]\n")
    assert places(project) == ["op.yaml:13:9 unknown-code"]


def test_a_case_that_is_narrowed_to_nothing(project):
    project.write(TESTS, project.read(TESTS) + "    variant: {T: int8}\n")
    assert places(project) == ["tests.yaml:6:14 empty-case"]


def test_a_kernel_without_op_yaml_is_not_left_out_silently(project):
    project.write(INI, INI_TEXT)
    (project.root / OP).unlink()
    assert places(project) == ["golden.py:1:1 missing-spec"]


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ("broadcast(x.shape, x.shape)", '"broadcast(x.shape, x.shape)"'),
        ("[x.shape[0], 3]", '["x.shape[0]", 3]'),
        ("[max(1, x.size)]", '["max(1, x.size)"]'),
        ("[x.shape[i] for i in range(2)]", '"[x.shape[i] for i in range(2)]"'),
        ("[a for a, b in zip(x.shape, [1])]", '"[a for a, b in zip(x.shape, [1])]"'),
        ("[*x.shape, 1]", '"[*x.shape, 1]"'),
        ("[1] + x.shape", '"[1] + x.shape"'),
    ],
)
def test_an_expression_that_yaml_cuts_is_shown_repaired(project, written, repaired):
    project.replace(OP, "x.shape", written)
    [diagnostic] = diagnostics(project)
    assert diagnostic.code == "quote-expression"
    assert diagnostic.hint == f"write: y: {{dtype: T, shape: {repaired}}}"
    project.replace(OP, written, repaired)
    assert diagnostics(project) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("acme", name) for name in ("", "a b", "a,b", "a.b", "a/b", "-a", "a\\n", "é")),
        *(("1.0", version) for version in ("", "1 0", "../1", "1\\n")),
    ],
)
def test_names_that_would_break_the_loader_or_a_file_name(project, old, new):
    project.replace("opbuild.yaml", old, f'"{new}"')
    assert [diagnostic.code for diagnostic in diagnostics(project)] == ["bad-name"]
