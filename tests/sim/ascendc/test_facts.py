"""A kernel is built by what the compiler sees, whatever else its text holds."""

import pytest

from opbuild.native.cache import CompileCache
from opbuild.sim import KernelError, Unsupported
from tests.sim.ascendc.kernels import build
from tests.sim.ascendc.test_build import ENTRY, HEAD, kernel, store, values_from

MATMUL_HEADER = '#include "lib/matmul_intf.h"\n'
TYPES = """using namespace AscendC;
using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
"""
OBJECT = "TPipe pipe; Matmul<Half, Half, Half> product; "
REGISTER = "REGIST_MATMUL_OBJ(&pipe, workspace, product);"
STORE_RATIO = "if (AscendC::GetBlockIdx() == 0) { " + store("AscendC::GetTaskRatio()") + " }"
STORE_CORE = (
    f"if ASCEND_IS_AIC {{ {store('1')} }} if ASCEND_IS_NOT_AIC {{ {store('2')} }}"
    "((__gm__ int32_t *)z)[1] = g_coreType;"
)
CUBE, VECTOR = [1, 1], [2, 2]
TEMPLATE_HEADER = '#include "ascendc/host_api/tiling/template_argument.h"\n'

# Each of these would change the build, or break it, if it counted.
DECOYS = [
    "#define ASCENDC_CUBE_ONLY",
    REGISTER,
    "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);",
    "if constexpr (TILING_KEY_IS(TILING_KEY_VAR)) {}",
    "#include <lib/matmul_intf.h>",
    "using namespace matmul; MatmulType<>",
    f"template <typename T, int N> {ENTRY} {{}}",
    "test<<<8, nullptr, nullptr>>>(x);",
]
HIDDEN = {
    "comment": "/*\n" + "\n".join(DECOYS) + "\n*/",
    "string": "\n".join(f'static_assert(true, "{decoy}");' for decoy in DECOYS),
    "dead branch": "#if __CCE_AICORE__ == 310\n" + "\n".join(DECOYS) + "\n#endif",
    "unused macro": "\n".join(f"#define M{i} {d.lstrip('#')}" for i, d in enumerate(DECOYS)),
}


@pytest.fixture
def built(tmp_path, cache_folder):
    return lambda text, *soc, **options: build(tmp_path, cache_folder, text, *soc, **options)


@pytest.fixture(params=["header", "defines"])
def built_with_macros(request, tmp_path, built):
    """The macros are not in the kernel's own file."""

    def with_macros(macros, text, **options):
        if request.param == "defines":
            return built("\n" + text, macros=macros, **options)
        (tmp_path / "macros.h").write_text(macros + "\n")
        return built('#include "macros.h"\n' + text, **options)

    return with_macros


@pytest.fixture
def compiles(monkeypatch):
    """One entry for each time that the compiler tries a form of a kernel."""
    spawn, sources = CompileCache._spawn, []

    def counted(cache, step, scratch):
        is_second_pass = {"-emit-llvm", "-fsanitize=thread"}.intersection(step.arguments)
        if step.source.endswith("entry.cpp") and not is_second_pass:
            sources.append(step.source)
        return spawn(cache, step, scratch)

    monkeypatch.setattr(CompileCache, "_spawn", counted)
    return sources


@pytest.mark.parametrize("place", HIDDEN)
def test_text_that_is_not_compiled_changes_nothing(built, compiles, place):
    before = HIDDEN[place] + "\nconstexpr int matmul = 5, CFG_NORM = 1;"
    rest = "((__gm__ int32_t *)z)[2] = AscendC::GetTaskRatio(); ((__gm__ int32_t *)z)[3] = matmul;"
    text = kernel(STORE_CORE + rest, before)
    first, second = built(text, tiling_key=1), built(text, tiling_key=2)
    assert values_from(first, 4) == [*VECTOR, 1, 5]
    assert first.binary.entry == ("test.cpp", text.count("\n"))
    assert (len(compiles), second.binary.library._name) == (1, first.binary.library._name)


@pytest.mark.parametrize("place", HIDDEN)
def test_text_that_is_not_compiled_leaves_a_matmul_kernel_mixed(built, place):
    hidden = HIDDEN[place].replace("AIC_ONLY", "MIX_AIC_1_1")
    text = kernel(OBJECT + REGISTER + STORE_RATIO, f"{hidden}\n{MATMUL_HEADER}{TYPES}")
    assert values_from(built(text), 1) == [2]


@pytest.mark.parametrize("place", HIDDEN)
def test_wrong_parameters_are_blamed_on_the_entry_that_is_compiled(built, place):
    text = f"{HEAD}{HIDDEN[place]}\n{ENTRY.replace('GM_ADDR x', 'float *x')} {{}}\n"
    with pytest.raises(KernelError) as caught:
        built(text)
    assert [finding.line for finding in caught.value.findings] == [text.count("\n")]


def test_a_mistake_beside_the_text_of_a_launch(built):
    with pytest.raises(KernelError, match=r"test.cpp:2.*expected"):
        built(kernel("", 'int wrong = ; const char *text = "a<<<b"; // a<<<b'))


def test_entry_that_is_only_in_a_dead_branch(built):
    with pytest.raises(KernelError, match=r"test.cpp:1.*called as test\(x") as caught:
        built(f"{HEAD}#if 0\n{ENTRY} {{}}\n#endif\n")
    assert len(caught.value.findings) == 1


def test_matmul_that_a_macro_registers(built_with_macros):
    macros = f'#define START {REGISTER}\n#define LIBRARY "lib/matmul/matmul.h"'
    text = kernel(OBJECT + "START" + " " + STORE_RATIO, "#include LIBRARY\n" + TYPES)
    assert values_from(built_with_macros(macros, text), 1) == [2]


def test_matmul_in_a_template_that_is_not_used(built):
    unused = f"template <typename T> void Unused(GM_ADDR workspace, T &product) {{ {REGISTER} }}"
    assert values_from(built(kernel(STORE_RATIO, MATMUL_HEADER + unused)), 1) == [1]


def test_matmul_needs_its_own_header(built):
    with pytest.raises(KernelError, match="compile-error"):
        built(kernel(OBJECT + REGISTER + STORE_RATIO, TYPES))


def test_vendor_header_that_a_macro_names(built_with_macros):
    text = kernel(store("3"), "#include LIBRARY")
    assert values_from(built_with_macros('#define LIBRARY "lib/math/digamma.h"', text), 1) == [3]


def test_cube_only_from_a_macro(built_with_macros):
    text = kernel(OBJECT + REGISTER + STORE_CORE, MATMUL_HEADER + TYPES)
    assert values_from(built_with_macros("#define ASCENDC_CUBE_ONLY", text), 2) == CUBE


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("#ifdef ASCENDC_CUBE_ONLY\n#endif\n", OBJECT, VECTOR),
        ("#define ASCENDC_CUBE_ONLY\n", "", VECTOR),
        (MATMUL_HEADER + "#define ASCENDC_CUBE_ONLY\n", OBJECT, VECTOR),
        ("#define ASCENDC_CUBE_ONLY\nKERNEL_TASK_TYPE(0, KERNEL_TYPE_AIV_ONLY);\n", OBJECT, VECTOR),
        ("#define ASCENDC_CUBE_ONLY\nKERNEL_TASK_TYPE(0, KERNEL_TYPE_AIC_ONLY);\n", OBJECT, CUBE),
    ],
    ids=["only tested", "no object", "after the header", "vector type", "cube type"],
)
def test_when_cube_only_counts(built, before, body, expected):
    text = kernel(body + STORE_CORE, before + MATMUL_HEADER + TYPES)
    assert values_from(built(text), 2) == expected


def test_task_type_of_a_key_comes_before_the_default(built_with_macros, compiles):
    macros = """#define TASK_TYPES KERNEL_TASK_TYPE(4, KERNEL_TYPE_MIX_AIC_1_1); \\
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);"""
    text = kernel(OBJECT + REGISTER + STORE_RATIO + "return; TASK_TYPES", MATMUL_HEADER + TYPES)
    kernels = [built_with_macros(macros, text, tiling_key=key) for key in (3, 4)]
    assert [values_from(each, 1) for each in kernels] == [[2], [1]]
    assert len(compiles) == 1


@pytest.mark.parametrize(
    ("soc", "name", "body"),
    [
        ("ascend910b", "KERNEL_TYPE_AIC_ONLY", ""),
        ("ascend910b", "KERNEL_TYPE_MIX_AIC_1_2", ""),
        ("ascend910b", "KERNEL_TYPE_AIV_ONLY", OBJECT + REGISTER),
        ("ascend310p", "KERNEL_TYPE_MIX_VECTOR_CORE", ""),
    ],
)
def test_task_type_that_is_not_modelled(built, soc, name, body):
    text = kernel(f"KERNEL_TASK_TYPE_DEFAULT({name}); {body}", MATMUL_HEADER + TYPES)
    with pytest.raises(Unsupported, match=f"{name} is not modelled") as caught:
        built(text, soc)
    assert caught.value.finding.line == text.count("\n")


def test_task_type_in_the_lists_of_template_arguments(built):
    lists = """ASCENDC_TPL_ARGS_DECL(Test,
        ASCENDC_TPL_UINT_DECL(N, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_RANGE, 1, 5, 9));
    ASCENDC_TPL_SEL(
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2),
            ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_LIST, 5U), ASCENDC_TPL_TILING_STRUCT_SEL(S)),
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_1),
            ASCENDC_TPL_UINT_SEL(N, ASCENDC_TPL_UI_RANGE, 1, 6, 9), ), );
    template <int N>"""
    body = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);" + OBJECT + REGISTER + STORE_RATIO
    text = kernel(body, MATMUL_HEADER + TEMPLATE_HEADER + TYPES + lists)
    assert [values_from(built(text, tiling_key=key), 1) for key in (0, 2)] == [[2], [1]]


@pytest.mark.parametrize(
    ("before", "value"),
    [
        (
            "#if IS_SEVEN\nconstexpr int kSeven = 1;\n#else\nconstexpr int kSeven = 0;\n#endif",
            "kSeven",
        ),
        ("const bool kSeven = IS_SEVEN;", "kSeven"),
        ("", "std::bool_constant<\nIS_SEVEN>::value"),
    ],
    ids=["preprocessor", "initializer", "template argument"],
)
def test_key_at_compile_time_through_a_macro(built_with_macros, before, value):
    macros, text = "#define IS_SEVEN TILING_KEY_IS(7)", kernel(store(value), before)
    kernels = [built_with_macros(macros, text, tiling_key=key) for key in (7, 8)]
    assert [values_from(each, 1) for each in kernels] == [[1], [0]]


def test_each_key_costs_one_compile_after_the_first(built, compiles):
    text = kernel("constexpr int key = TILING_KEY_VAR; " + store("key"))
    assert [values_from(built(text, tiling_key=key), 1) for key in (1, 2, 1)] == [[1], [2], [1]]
    assert len(compiles) == 3


def test_key_that_is_only_read_at_run_time_is_one_compile(built, compiles):
    text = kernel(store("TILING_KEY_VAR", "TILING_KEY_IS(5)"))
    results = [values_from(built(text, tiling_key=key), 2, tiling_key=key) for key in (5, 6)]
    assert (results, len(compiles)) == ([[5, 1], [6, 0]], 1)


def test_entry_that_a_macro_makes_a_template(built_with_macros):
    macros = f"#define DEFINE_ENTRY template <typename T, int N = (2 > 1)> {ENTRY}"
    lists = """namespace lists { ASCENDC_TPL_ARGS_DECL(Test,
        ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT16, ASCENDC_TPL_INPUT(0)),
        ASCENDC_TPL_UINT_DECL(N, 4, ASCENDC_TPL_UI_LIST, 0x10, 20)); }\n"""
    text = f"{HEAD}{TEMPLATE_HEADER}{lists}DEFINE_ENTRY {{ {store('sizeof(T)', 'N')} }}\n"
    compiled = built_with_macros(macros, text, template_arguments=(6, 20))
    assert values_from(compiled, 2) == [2, 20]
    assert compiled.binary.entry == ("test.cpp", text.count("\n") + 1)


def test_values_from_the_host_are_one_compile(built, compiles):
    lists = "ASCENDC_TPL_ARGS_DECL(Test, ASCENDC_TPL_BOOL_DECL(B, 0, 1));\ntemplate <bool B>"
    compiled = built(kernel(store("B + 4"), TEMPLATE_HEADER + lists), template_arguments=(1,))
    assert (values_from(compiled, 1), len(compiles)) == ([5], 1)


def test_default_template_argument_gives_way_to_the_key(built):
    lists = "ASCENDC_TPL_ARGS_DECL(Test, ASCENDC_TPL_BOOL_DECL(B, 0, 1));\ntemplate <bool B = 0>"
    assert values_from(built(kernel(store("B"), TEMPLATE_HEADER + lists), tiling_key=1), 1) == [1]


def test_host_arguments_for_an_entry_that_is_no_template_on_this_chip(built):
    text = kernel(store("8"), "#if __CCE_AICORE__ == 310\ntemplate <int N>\n#endif")
    assert values_from(built(text, template_arguments=(3,)), 1) == [8]


def test_key_that_names_no_template_argument(built):
    lists = "ASCENDC_TPL_ARGS_DECL(Test, ASCENDC_TPL_UINT_DECL(N, 4, ASCENDC_TPL_UI_LIST, 8));"
    with pytest.raises(KernelError, match="the tiling key 1 gives the template argument N no"):
        built(kernel("", f"{TEMPLATE_HEADER}{lists}\ntemplate <int N>"), tiling_key=1)


def test_templated_entry_with_wrong_parameters(built):
    text = f"{HEAD}\ntemplate <int N> void test(GM_ADDR x) {{}}\n"
    with pytest.raises(
        KernelError, match=r"test.cpp:3.*no matching function.* called as test\(x, y, z, work"
    ):
        built(text, template_arguments=(3,))


def test_launch_that_a_macro_holds(built_with_macros):
    text = kernel("", "void other(GM_ADDR);\nvoid launch(GM_ADDR x) { START(other); }")
    with pytest.raises(Unsupported, match="ASCENDC_CPU_DEBUG"):
        built_with_macros("#define START(name) name<<<8, nullptr, nullptr>>>(x)", text)
