"""Host code that does not compile: the author's mistake, or a name that is not modelled."""

import pytest

from opbuild.native.compile_errors import CompileError
from opbuild.native.missing_names import MissingName, missing_name

HEAD = '#include "register/op_def_registry.h"\n'


def first_error(project, line, **options):
    with pytest.raises(CompileError) as raised:
        project.host(f"{HEAD}{line}\n", **options)
    first = raised.value.findings[0]
    assert (first.file, first.line) == ("op.cpp", 2)
    return first


def in_tiling(statement):
    return f"void Tile(gert::TilingContext *context) {{ {statement}; }}"


@pytest.mark.parametrize(
    "line",
    [
        '#include "graph/utils/tensor_utils.h"',
        '#include "register/tiling_func.h"',
        in_tiling("context->GetInputShape(0)->GetDimNum()"),
        # ge::Shape has this member, and gert::Shape has not.
        in_tiling("context->GetInputShape(0)->GetStorageShape().GetDims()"),
        in_tiling("gert::RuntimeShape shape"),
        in_tiling("return GRAPH_SUCCESS"),
        in_tiling("sqrtf(2.0f)"),
        in_tiling("std::ceil(2.5)"),
        in_tiling("std::stringstream text"),
        in_tiling("platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo())"),
        in_tiling("ge::TypeUtils::DataTypeToSerialString(ge::DT_FLOAT)"),
        # The vendor has this macro, but in a header that is not included.
        "REGISTER_OP_TILING(Add, Tile);",
    ],
)
def test_what_the_vendor_rejects_is_a_compile_error(project, line):
    assert first_error(project, line).code == "compile-error"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('#include "register/op_tiling_registry.h"', "register/op_tiling_registry.h"),
        ('#include "opdev/op_log.h"', "opdev/op_log.h"),
        (in_tiling("context->GetKernelName()"), "GetKernelName"),
        (in_tiling("gert::ExpandDimsType type"), "ExpandDimsType"),
        ("struct Add : ops::OpDef { Add() : OpDef(nullptr) { this->HostCPU(); } };", "HostCPU"),
        ("struct Add : ops::OpDef { Add() : OpDef(nullptr) { HostCPU(); } };", "HostCPU"),
    ],
)
def test_what_only_the_stand_ins_lack_is_unsupported(project, line, named):
    error = first_error(project, line)
    assert error.code == "unsupported"
    assert error.message.endswith(f"{named} is not modelled")


@pytest.mark.parametrize(("cann", "code"), [((8, 5), "compile-error"), ((9, 0), "unsupported")])
def test_the_release_decides(project, cann, code):
    error = first_error(project, "void Define(ops::OpDef &op) { op.HostCPU(); }", cann=cann)
    assert error.code == code


def test_mistake_before_a_name_that_is_not_modelled_is_reported(project):
    lines = in_tiling("context->Tile();\ncontext->GetKernelName()")
    assert first_error(project, lines).code == "compile-error"


@pytest.mark.parametrize(
    ("message", "scope"),
    [
        ("'const struct gert::Range<gert::Shape>' has no member named 'Gone'", "gert::Range"),
        (
            "'using Own = class ge::Tensor' {aka 'class ge::Tensor'} has no member named 'Gone'",
            "ge::Tensor",
        ),
        ("'Gone' is not a member of 'ge'; did you mean 'Done'?", "ge"),
        ("'Gone' is not a member of 'Own' {aka 'ge::Format'}", "ge::Format"),
        ("'Gone' in namespace 'gert' does not name a type", "gert"),
        ("'ge::Gone' has not been declared", "ge"),
        ("'Gone' was not declared in this scope; did you mean 'ge::Done'?", None),
        ("no member named 'Gone' in namespace 'AscendC'; did you mean 'Done'?", "AscendC"),
        (
            "no member named 'Gone' in 'AscendC::TQue<AscendC::TPosition::VECIN, 1>'",
            "AscendC::TQue",
        ),
        ("no type named 'Gone' in 'Own' (aka 'AscendC::TPipe')", "AscendC::TPipe"),
        ("no member named 'Gone' in the global namespace", None),
        ("use of undeclared identifier 'Gone'", None),
    ],
)
def test_wordings_of_both_compilers(message, scope):
    assert missing_name(message) == MissingName(scope, "Gone")
