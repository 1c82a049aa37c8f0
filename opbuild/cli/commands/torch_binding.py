"""Write a binding for torch_npu into build/torch, to build on a machine with a device."""

import argparse

from opbuild.cli.project_option import add_project_option, project_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.calling.specs import check_settings
    from opbuild.pytorch.binding import generate_binding
    from opbuild.store.atomic import write_atomically

    root = project_root(arguments)
    check_settings(root, None)
    binding, folder = generate_binding(root), root / "build" / "torch"
    for name, text in binding.files.items():
        write_atomically(folder / name, text.encode())
    for op_type, reason in binding.left_out.items():
        print(f"{op_type} is left out: {reason}")
    print(f"wrote {folder}")
    return 0
