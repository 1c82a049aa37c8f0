"""Builds an AI CPU kernel for one use of its operator."""

from typing import Any

from opbuild import sim
from opbuild.model.operator import SOURCE_SUFFIXES, Kernel, SocConfig
from opbuild.native.cache import compile_cache
from opbuild.registry import Instance
from opbuild.registry.attributes import as_lists, passed_attrs
from opbuild.registry.descriptions import tensors_of
from opbuild.runtime.bounded import BoundedDict
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim.aicpu import build_aicpu_kernel

# Asking the compile cache takes longer than most runs.
_built: dict[str, sim.Kernel] = BoundedDict(max_items=256)


def build_for_aicpu(
    op: Instance, config: SocConfig, kernel: Kernel, files: SourceTree
) -> sim.Kernel:
    prototype = op.declaration.prototype
    inputs = [desc for each in prototype.inputs for desc in tensors_of(op.inputs.get(each.name))]
    outputs = [
        (each, d) for each in prototype.outputs for d in tensors_of(op.outputs.get(each.name))
    ]
    function = files.entry(op.operator, config).get("opInfo", {}).get("functionName")
    options: dict[str, Any] = {
        "attrs": {
            name: as_lists(value) for name, value in passed_attrs(op.operator, op.attrs).items()
        },
        "attr_types": {attr.name: op.operator.held(attr).type for attr in prototype.attrs},
        "splits_blocks": function == "RunCpuKernelWithBlock",
        "computed_outputs": [at for at, (output, _) in enumerate(outputs) if output.max_shape],
        "input_formats": [desc.format for desc in inputs],
        "output_formats": [desc.format for _, desc in outputs],
    }
    return compile_aicpu(op.type, config, kernel, files, **options)


def compile_aicpu(
    op_type: str, config: SocConfig, kernel: Kernel, files: SourceTree, **options: Any
) -> sim.Kernel:
    main_file = files.kernel_file(config, kernel).path
    helpers = [files.helper_file(config, kernel, helper) for helper in kernel.helpers]
    sources = [main_file, *(file for file in helpers if file.suffix in SOURCE_SUFFIXES)]
    options["include_dirs"] = [*files.include_folders(config, kernel), main_file.parent]
    key = repr((sources, op_type, options, kernel.compile))
    if key not in _built:
        cache = compile_cache(files.root)
        flags = cache.flags_for(kernel.compile)
        _built[key] = build_aicpu_kernel(cache, sources, op_type, flags=flags, **options)
    return _built[key]
