"""What the vendor's compiler refuses is an error at its line, and what it takes compiles."""

import numpy as np
import pytest

from opbuild.sim.kernel import KernelError
from tests.sim.ascendc.kernels import build

HEAD = """#include <cmath>
#include "kernel_operator.h"
int32_t OnHost(int32_t n) { return n + int32_t(std::exp(double(unsigned(n)))); }
constexpr int32_t Twice(int32_t n) { return 2 * n; }
struct Plain { int32_t n = 1; };
struct Defaulted { Defaulted() = default; int32_t n = 1; };
struct HostMade { HostMade() {} };
struct HoldsHostMade { HostMade member; };
__aicore__ inline void TakesPlain(uint8_t *) {}
template <typename T> __aicore__ float NeverUsed(T n) { return float(unsigned(n)) * 0.5; }
template <typename T> __aicore__ float AsFloat(T n) {
  if constexpr (std::is_unsigned_v<T>) return float(n); else return float(n);
}
"""
PARAMETERS = "GM_ADDR x, AscendC::LocalTensor<float> t, uint32_t u, int32_t i, float f, half h"
ENTRY = (
    'extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,'
    " GM_ADDR tiling)"
)

UNSIGNED, DOUBLE, HOST = "unsigned integer or bool", "double is not allowed", "is a host function"
REFUSED = {
    "f = static_cast<float>(u);": UNSIGNED,
    "f = f / u + f / float(u);": UNSIGNED,
    "u = u * f;": UNSIGNED,
    "f = u;": UNSIGNED,
    "h = uint64_t(u);": UNSIGNED,
    "f = i > 0;": UNSIGNED,
    "f = f * 0.5;": DOUBLE,
    "double d = i;": DOUBLE,
    "i = f < 1e-3;": DOUBLE,
    "h = h + h;": "arithmetic on half",
    "f = expf(f);": f"expf {HOST}",
    "f = std::fabs(f);": f"fabs {HOST}",
    "i = OnHost(i);": f"OnHost {HOST}, which an __aicore__ function cannot call; add __aicore__ at "
    "test.cpp:3",
    "i = Twice(i);": f"Twice {HOST}",
    "auto next = [&]() { ++i; }; next();": "the lambda",
    "{ AscendC::TPipe pipe; auto take = [&]() { pipe.Reset(); }; take(); }": "the lambda",
    "HostMade made;": f"HostMade {HOST}",
    "HoldsHostMade holder;": f"HoldsHostMade {HOST}",
}
CASTS_OF_SPACES = {
    "f = *(float *)x;": "from a __gm__ pointer to a plain pointer",
    "x = (GM_ADDR)&i;": "from a plain pointer to a __gm__ pointer",
    "f = *(__ubuf__ float *)x;": "from a __gm__ pointer to a __ubuf__ pointer",
}
MIXED_SPACES = (
    "uint8_t *plain = x;",
    "TakesPlain(x);",
    "f = *reinterpret_cast<float *>(x);",
    "AscendC::GlobalTensor<float> g; g.SetGlobalBuffer(&f);",
)
NO_CPP_OF_THE_VENDORS = {
    "AscendC::DataCopyParams sizes{1, u, 0, 0};": "cannot be narrowed",
    "int32_t *address = i;": "cannot initialize",
    "u = min(u, i);": "ambiguous",
    "f = sqrt(u);": "ambiguous",
    "float *address = t.GetPhyAddr();": "cannot initialize",
}
ACCEPTED = (
    "f = 0.5; h = 1e-3; f = f * float(1.0 / 3.0);",
    "constexpr uint32_t kCount = 3; f = f / kCount + sizeof(i);",
    "f = static_cast<float>(static_cast<int64_t>(u)); u = static_cast<int32_t>(f);",
    "f = 1.0f / u * float(i); f += u; u *= f; f = f < u ? uint64_t(u) : f / float(sizeof(u));",
    "uint8_t byte = u; f = byte * f;",
    "h = float(h) + float(h);",
    "f = AsFloat(i);",
    "f = -std::numeric_limits<float>::infinity(); i = std::numeric_limits<int32_t>::max();",
    "f = sqrt(f) + std::sqrt(f) + abs(f) + std::abs(i) + max(f, 0.0f);",
    "constexpr int32_t kFour = Twice(2); i = kFour;",
    "Plain plain, copy = plain; Defaulted defaulted;",
    "auto next = [&]() __aicore__ { ++i; }; next();",
    "f = *(__gm__ float *)x + *(__ubuf__ float *)t.GetPhyAddr(); t(0) = t(1);",
    "Muls<float>(t, t, f, 8);",
    "for (int n : {1, 2}) i += n;",
    "\n#ifdef ASCENDC_CPU_DEBUG\nf = OnHost(u) * 0.5 * *(float *)x;\n#endif\n",
    "\n#ifdef __CCE_KT_TEST__\n#define SHOWN(n) OnHost(n)\n#else\n#define SHOWN(n) n\n#endif\n"
    "i = SHOWN(i);",
)
# With address spaces, our clang refuses these, and nothing shows that the vendor's does.
NOT_JUDGED = (
    '__gm__ const char *text = "text";',
    "AscendC::Duplicate(t, t(0), 8);",
    "Plain copy = *(__gm__ Plain *)x;",
)


def with_functions(bodies):
    """Each on a line of its own. None is called, which makes no difference."""
    functions = (
        f"__aicore__ inline void Case{n}({PARAMETERS}) {{ {body} }}\n"
        for n, body in enumerate(bodies)
    )
    return f"{HEAD}{''.join(functions)}{ENTRY} {{}}\n"


def errors_of(root, cache_folder, text):
    with pytest.raises(KernelError) as raised:
        build(root, cache_folder, text)
    assert {(each.code, each.file) for each in raised.value.findings} == {
        ("compile-error", "test.cpp")
    }
    return {each.line: each.message for each in reversed(raised.value.findings)}


@pytest.mark.parametrize(
    "expected",
    [
        REFUSED,
        CASTS_OF_SPACES,
        dict.fromkeys(MIXED_SPACES, "keeps its address space"),
        NO_CPP_OF_THE_VENDORS,
    ],
    ids=["operations", "pointer casts", "address spaces", "language"],
)
def test_each_mistake_is_an_error_at_its_line(tmp_path, cache_folder, expected):
    errors = errors_of(tmp_path, cache_folder, with_functions(expected))
    lines = dict(enumerate(expected, HEAD.count("\n") + 1))
    assert errors.keys() == lines.keys()
    for line, body in lines.items():
        assert expected[body] in errors[line], body


@pytest.mark.parametrize("bodies", [ACCEPTED, (*ACCEPTED, *NOT_JUDGED)])
def test_what_the_vendor_takes_compiles(tmp_path, cache_folder, bodies):
    kernel = build(tmp_path, cache_folder, with_functions(bodies))
    assert kernel.run([np.zeros(1), np.zeros(1)], [np.zeros(0, np.float32)]).findings == ()


def test_template_is_judged_for_the_types_that_it_gets(tmp_path, cache_folder):
    errors = errors_of(tmp_path, cache_folder, with_functions(["f = AsFloat(u);"]))
    assert list(errors) == [12]


@pytest.mark.parametrize("name", ["expf(1)", "FLT_MAX", "INFINITY", "memcpy(x, y, 4)"])
def test_our_headers_declare_nothing_of_the_c_library(tmp_path, cache_folder, name):
    text = f'#include "kernel_operator.h"\n{ENTRY} {{ {name}; }}\n'
    assert "undeclared identifier" in errors_of(tmp_path, cache_folder, text)[2]


def test_entry_takes_pointers_to_global_memory(tmp_path, cache_folder):
    text = f'#include "kernel_operator.h"\n{ENTRY.replace("GM_ADDR y", "uint8_t *y")} {{}}\n'
    assert errors_of(tmp_path, cache_folder, text) == {
        2: "each parameter of a kernel's entry must be a GM_ADDR"
    }


def test_header_with_a_chinese_name_is_judged_too(tmp_path, cache_folder):
    (tmp_path / "公共 代码.h").write_text("\n__aicore__ inline float F(unsigned n) { return n; }\n")
    with pytest.raises(KernelError) as raised:
        build(tmp_path, cache_folder, f'#include "公共 代码.h"\n{ENTRY} {{}}\n')
    assert [(each.file, each.line) for each in raised.value.findings] == [("公共 代码.h", 2)]


def test_call_with_a_count_may_be_passed_as_a_function(tmp_path, cache_folder):
    """The vendor's foreach operators do so, which needs the exact types of the parameters."""
    text = f"""#include "kernel_operator.h"
    using namespace AscendC;
    using Tile = const LocalTensor<float> &;
    template <void (*Apply)(Tile, Tile, const float &, const int32_t &)>
    __aicore__ void Twice(Tile t) {{ Apply(t, t, 3.0f, 8); Apply(t, t, 3.0f, 8); }}
    {ENTRY} {{
      TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32);
      auto t = buffer.Get<float>();
      Duplicate(t, 1.0f, 8);
      Twice<Adds>(t);
      void (*multiply)(Tile, Tile, Tile, const int32_t &) = Mul<float>;
      multiply(t, t, t, 8);
      *(__gm__ float *)z = t.GetValue(7);
    }}"""
    z = np.zeros(1, np.float32)
    assert build(tmp_path, cache_folder, text).run([z.copy(), z.copy()], [z]).findings == ()
    assert z[0] == 49
