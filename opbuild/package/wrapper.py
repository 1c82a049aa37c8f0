"""The Python module that CANN calls to compile an Ascend C kernel."""

from pprint import pformat
from typing import Any

from opbuild.model.dtypes import info_library_dtype
from opbuild.model.info import Direction, InfoEntry, flag, split_list, tensor_groups
from opbuild.model.names import snake_case
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.model.releases import Release
from opbuild.package import layout
from opbuild.package.interface_changes import entry_interface
from opbuild.package.kernel_options import online_options, path_options
from opbuild.package.template import fill_template


def wrappers(vendor: str, operator: Operator, release: Release) -> dict[str, bytes]:
    """One module for each opFile. It holds the SoCs whose entries name that file."""
    by_path: dict[str, list[SocConfig]] = {}
    for config in filter(layout.is_ascendc, operator.socs):
        by_path.setdefault(layout.wrapper_path(vendor, operator, config), []).append(config)
    return {path: _wrapper(vendor, operator, configs, release) for path, configs in by_path.items()}


def _wrapper(vendor: str, operator: Operator, configs: list[SocConfig], release: Release) -> bytes:
    socs = {config.soc: _describe(vendor, operator, config) for config in configs}
    text = fill_template(
        "ascendc_wrapper.py.in",
        op_type=repr(operator.type),
        socs=pformat(socs, width=100),
        release=pformat(_describe_release(release), width=100),
        hooks=repr(sorted({hook for config in configs for hook in _hooks(config.entry)})),
    )
    return text.encode()


def _describe_release(release: Release) -> dict[str, Any]:
    return {
        "package": release.wrapper_package,
        "compiler": release.wrapper_compiler,
        "types": {info_library_dtype(name): word for name, word in release.kernel_types.items()},
        "headers": release.kernel_headers,
        "includes": release.kernel_includes,
        "api_version_header": release.api_version_header,
        "passes_value_depend": release.passes_value_depend,
    }


def _describe(vendor: str, operator: Operator, config: SocConfig) -> dict[str, Any]:
    entry = config.entry
    prefix = f"{layout.dynamic_folder(vendor)}/"
    outputs = _tensors(entry, "output")
    # The kernel's DTYPE_ macros have op.yaml's names, also for an in-place output.
    declared = operator.prototype.outputs if operator.prototype else ()
    for described, output in zip(outputs, declared, strict=False):
        described["name"] = output.name
    return {
        "interface": entry.get("opInterface", {}).get("value", snake_case(operator.type)),
        "kernels": [
            (
                kernel.entry,
                layout.installed_kernel(vendor, config, kernel).removeprefix(prefix),
                path_options(kernel, _below_dynamic(vendor, config, kernel)),
                online_options(kernel),
            )
            for kernel in config.kernels
        ],
        "inputs": _tensors(entry, "input"),
        "outputs": outputs,
        "attrs": [
            (attr.name, snake_case(attr.type), attr.default)
            for attr in entry_interface(entry).attrs
        ],
        "mc2_contexts": split_list(entry.get("mc2", {}).get("ctx", "")),
    }


def _below_dynamic(vendor: str, config: SocConfig, kernel: Kernel) -> str:
    [folder] = layout.kernel_folders(vendor, config, kernel)
    return folder.removeprefix(layout.dynamic_folder(vendor)).lstrip("/")


def _tensors(entry: InfoEntry, direction: Direction) -> list[dict[str, str]]:
    kept = ("name", "paramType", "initValue", "valueDepend", "outputShapeDependOnCompute")
    tensors = []
    for group in tensor_groups(entry, direction):
        tensor = {key: group[key] for key in kept if key in group}
        if "virtual" in group:
            tensor["virtual_dtype"] = group.get("dtype", "").partition(",")[0]
            tensor["virtual_format"] = group.get("format", "ND").partition(",")[0]
        tensors.append(tensor)
    return tensors


def _hooks(entry: InfoEntry) -> list[str]:
    """The optional functions that CANN looks up in the module, given this entry."""
    hooks = []
    if flag(entry, "needCheckSupport"):
        hooks += ["check_supported", "get_op_support_info"]
    if flag(entry, "dynamicFormat"):
        hooks += ["op_select_format", "get_op_specific_info"]
    if entry.get("rangeLimit", {}).get("value") in ("limited", "dynamic"):
        hooks.append("generalize")
    return hooks
