"""Finding the compiler, and leading what it reports back to the author's lines."""

import ctypes

import pytest

from opbuild.model.diagnostic import UserError
from opbuild.native.cache import IN_PROCESS_FLAGS, IN_PROCESS_LINK_FLAGS
from opbuild.native.compile_errors import CompileError, compile_error
from opbuild.native.compiler import find_compiler
from opbuild.native.source_lines import line_of_call
from tests.native.projects import EXPORT


def build(project, text):
    source = project.write("src/a.cpp", text)
    return project.cache.build([source], IN_PROCESS_FLAGS, link_flags=IN_PROCESS_LINK_FLAGS)


def errors(project, text):
    with pytest.raises(CompileError) as caught:
        build(project, text)
    return [(finding.file, finding.line) for finding in caught.value.findings], str(caught.value)


def test_errors_are_at_the_authors_lines(project):
    project.write("src/value.h", "// 注释\nint broken = nothing; // 错误\n", "gbk")
    places, message = errors(project, '#include "value.h"\nint answer = VALUE;\n')
    assert places == [("src/value.h", 2), ("src/a.cpp", 2)]
    assert "nothing" in message


def test_an_error_inside_a_library_template_is_at_its_use(project):
    text = "#include <utility>\nvoid f(const int &fixed) {\n  std::exchange(fixed, 1);\n}\n"
    places, _ = errors(project, text)
    assert set(places) == {("src/a.cpp", 3)}


def test_a_missing_definition_is_at_its_use(project):
    places, message = errors(project, f"int missing();\n{EXPORT} int f() {{ return missing(); }}")
    assert places == [("src/a.cpp", 2)]
    assert "missing()" in message


def test_a_crash_of_the_compiler_is_reported_at_its_line():
    output = "a.cpp:7:3: internal compiler error: Segmentation fault\n" + "0x1 frame\n" * 90
    [finding] = compile_error(output, "a.cpp", lambda path: path).findings
    assert (finding.line, finding.message) == (7, "Segmentation fault")


def test_a_return_address_gives_the_calling_line(project):
    callee = "__attribute__((noinline)) void *here() { return __builtin_return_address(0); }"
    built = build(project, f"{callee}\n{EXPORT} void *where() {{\n  return here();\n}}\n")
    library = ctypes.CDLL(str(built.path))
    library.where.restype = ctypes.c_void_p
    assert line_of_call(library.where()) == ("src/a.cpp", 3)


def test_no_compiler_names_the_package(monkeypatch, tmp_path):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"install the package g\+\+"):
        find_compiler()


def test_cxx_is_honoured(monkeypatch):
    monkeypatch.setenv("CXX", f"{find_compiler().command[0]} -DEXTRA")
    assert find_compiler().command[1:] == ("-DEXTRA",)
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(UserError, match="no-such-compiler"):
        find_compiler()
