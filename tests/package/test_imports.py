"""Imports installed kernels as CANN does: as modules of `<vendor>_impl`, in one process."""

import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from opbuild.model.compile_options import CompileOptions
from opbuild.package import layout
from opbuild.package.installed import install
from tests.package.projects import build, config, operator, project
from tests.projects import write_files

# Records what the wrapper asks of CANN's compiler.
FAKE_CANN = {
    "tbe/common/register.py": """
OPERATORS = {}
def register_operator(op_type, pattern=None, trans_bool_to_s8=True):
    return lambda function: OPERATORS.setdefault(op_type, function)
""",
    "tbe/common/buildcfg.py": "def get_current_build_config(name): return False",
    "tbe/common/platform.py": "SOC = 'Ascend910B'\ndef get_soc_spec(name): return SOC",
    "tbe/tikcpp.py": """
import json
OpInfo = dict
def get_code_channel(source, kernel_name, op_type, options): return 0
def check_op_cap(question, op_type, inputs, outputs, attrs):
    return json.dumps({"ret_code": 1, "reason": inputs[0]["dtype"]}).encode()
def compile_op(source, function, info, options, channel, more):
    text = open(source).read()
    print(json.dumps({"text": text, "function": function, "info": info, "options": options}))
""",
}
HALF = {"dtype": "float16", "format": "ND"}
LONG = {"dtype": "int64", "format": "NCHW"}


def python(tmp_path, installers, code):
    folders = [
        str(install(installer, tmp_path / "root", vendor) / layout.TBE)
        for vendor, installer in installers.items()
    ]
    script = f"import sys; sys.path += {folders!r}\n{code}"
    finished = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize("package", ["impl", "impl.dynamic"])
def test_each_vendor_gets_its_own_helpers_however_they_are_imported(tmp_path, package):
    kernel = """
import helper, tools.deep, tools.deep as renamed, string
from helper import NAME
from tools import deep
from . import helper as relative
assert helper is relative and deep is tools.deep is renamed and deep.helper is helper
assert helper.__package__ == __package__ and string.digits

def add():
    import late
    return NAME, late.NAME
"""
    installers = {}
    for vendor in ("north", "south-2"):
        helpers = {
            "operators/add/helper.py": f"NAME = {vendor!r}",
            "operators/add/late.py": "from helper import *",
            "operators/add/tools/deep.py": "import helper",
            "operators/add/string.py": "raise AssertionError",
        }
        soc = config(helpers=helpers, dynamicShapeSupport={"flag": "true"})
        sources = helpers | {"operators/add/add.py": kernel}
        installers[vendor] = build(tmp_path, project(operator(soc), vendor=vendor), sources)
    code = f"""
import importlib
for vendor in ("north", "south-2"):
    print(*importlib.import_module(vendor + "_{package}.add").add())
print("helper" in sys.modules)
"""
    assert python(tmp_path, installers, code) == "north north\nsouth-2 south-2\nFalse\n"


def test_the_authors_own_package_file_is_kept(tmp_path):
    sources = {"operators/add/__init__.py": "SIZE = 8", "operators/add/helper.py": "SIZE = 4"}
    built = project(operator(config(helpers=sources)))
    sources["operators/add/add.py"] = "import helper\nfrom . import SIZE\nprint(SIZE, helper.SIZE)"
    installers = {"acme": build(tmp_path, built, sources)}
    assert python(tmp_path, installers, "import acme_impl.add") == "8 4\n"


@pytest.fixture
def call_wrapper(tmp_path):
    groups = {
        "opFile": {"value": "add_custom"},
        "opInterface": {"value": "add_custom"},
        "needCheckSupport": {"flag": "true"},
        "input1": {"name": "rest", "paramType": "dynamic"},
        "output0": {"name": "x", "paramType": "required", "initValue": "0"},
        "attr": {"list": "lambda,mode"},
        "attr_lambda": {"type": "listFloat", "paramType": "required"},
        "attr_mode": {"type": "str", "paramType": "optional", "defaultValue": 'a\'"@socs@"'},
    }
    main = config("operators/add/add.cpp", "ascendc", **groups)
    tail = config("operators/add/tail.cpp", "ascendc", function="add_tail")
    small = config("operators/add/small.cpp", "ascendc", soc="ascend310p", function="s", **groups)
    options = CompileOptions(("common",), (("N", "4"), ("NAME", '"a b"')), ("-g", "--oom"))
    with_options = replace(tail.kernels[0], helpers=("common/n.h",), compile=options)
    kernels = (*main.kernels, replace(with_options, auto_sync=False))
    built = project(operator(replace(main, kernels=kernels), small))
    write_files(tmp_path, FAKE_CANN)
    installers = {"acme": build(tmp_path, built)}
    start = f"import tbe.common.platform\nfrom acme_impl.dynamic.add_custom import *\nH = {HALF}\n"
    return lambda code: python(tmp_path, installers, start + code)


def test_the_wrapper_hands_the_call_to_the_compiler(call_wrapper):
    seen = json.loads(call_wrapper(f"add_custom(H, [{LONG}, H], H, [0.5], 'b', 'k0')"))
    assert (seen["function"], seen["text"]) == ("add", "# operators/add/add.cpp 1.0\n")
    assert {
        *("-DDTYPE_X=half", "-DORIG_DTYPE_X=DT_FLOAT16", "-DDTYPE_X_REF=half"),
        *("-DDTYPE_REST=int64_t", "-DFORMAT_REST=FORMAT_NCHW", "-DDETERMINISTIC_MODE=0"),
    } <= set(seen["options"])
    info = seen["info"]
    assert (info["kernel_name"], info["op_type"], info["inputs"]) == ("k0", "Add", [HALF, LONG])
    assert info["origin_inputs"] == [HALF, [LONG, HALF]]
    assert info["attrs"][0] == {"name": "lambda", "dtype": "list_float", "value": [0.5]}
    assert (info["param_type_dynamic"], info["init_value_list"]) == (True, ["0"])


def test_the_wrapper_picks_the_kernel_of_the_soc_and_fills_defaults(call_wrapper):
    call = "register.OPERATORS['Add'](H, [], H, 0.5, impl_mode='high_precision')"
    seen = json.loads(call_wrapper(f"tbe.common.platform.SOC = 'Ascend310P'\n{call}"))
    assert (seen["function"], seen["text"]) == ("s", "# operators/add/small.cpp 1.0\n")
    assert "-DHIGH_PRECISION=1" in seen["options"]
    assert seen["info"]["attrs"][1]["value"] == 'a\'"@socs@"'


def test_each_kernel_of_a_list_has_a_function(call_wrapper):
    assert json.loads(call_wrapper("add_tail(H, [H], H, 0.5)"))["function"] == "add_tail"


def test_the_compiler_is_told_of_a_kernel_without_auto_sync(call_wrapper):
    for function, off in (("add_custom", False), ("add_tail", True)):
        options = json.loads(call_wrapper(f"{function}(H, [H], H, 0.5)"))["options"]
        assert ("--cce-auto-sync=off" in options) == off


def test_the_compiler_gets_the_installed_headers_and_no_flag_of_opc(call_wrapper):
    options = json.loads(call_wrapper("add_tail(H, [H], H, 0.5)"))["options"]
    folder, macros, *others = options[-5:]
    assert Path(folder.removeprefix("-I"), "n.h").is_file()
    assert '#define NAME "a b"' in Path(macros.removeprefix("-include")).read_text()
    assert others == ["-DN=4", "-g", "--cce-auto-sync=off"]


def test_the_wrapper_shows_cann_its_hooks_and_parameter_names(call_wrapper):
    assert call_wrapper("print(*check_supported(H, [H], H, 0.5))") == "False float16\n"
    names = call_wrapper("print(*inspect.signature(add_custom).parameters)").split()
    assert names[3:] == ["lambda_", "mode", "kernel_name", "impl_mode"]


@pytest.mark.parametrize(
    ("cann", "fp8", "has_api_version"),
    [((8, 5), "float8_e4m3_t", True), ((9, 1), "fp8_e4m3fn_t", False)],
)
def test_the_wrapper_of_a_later_release(tmp_path, monkeypatch, cann, fp8, has_api_version):
    files = {
        path.replace("tbe/", "asc_op_compile_base/").replace("tikcpp", "asc_op_compiler"): text
        for path, text in FAKE_CANN.items()
    }
    files["asc_op_compile_base/asc_op_compiler.py"] += """
def compile_op(source, function, info, options, channel, more, extension):
    print(json.dumps({"options": options, "extension": repr(extension)}))
"""
    headers = f"cann/{platform.machine()}-linux/asc"
    files[f"{headers}/include/adv_api/ascendc_api_version.h"] = "#define ASCENDC_API_VERSION 7\n"
    write_files(tmp_path, files)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    sizes = {"name": "sizes", "paramType": "required", "valueDepend": "required"}
    soc = config("operators/add/add.cpp", "ascendc", input1=sizes)
    installers = {"acme": build(tmp_path, project(operator(soc), cann=cann))}
    narrow = {"dtype": "float8_e4m3fn", "format": "ND"}
    code = f"from acme_impl.dynamic.add import add\nadd({narrow}, {LONG}, {HALF})"
    seen = json.loads(python(tmp_path, installers, code))
    assert seen["extension"] == "{'valueDepend': {1: 'required'}}"
    assert {
        *(f"-DDTYPE_X={fp8}", "-DORIG_DTYPE_X=DT_FLOAT8_E4M3FN"),
        f"-I{tmp_path / headers}/../ascendc/act",
    } <= set(seen["options"])
    assert ("-DASCENDC_API_VERSION=7" in seen["options"]) == has_api_version
