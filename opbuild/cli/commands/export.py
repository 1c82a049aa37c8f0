"""Write op_host and op_kernel folders for the vendor's own build of Ascend C operators."""

import argparse
from pathlib import Path

from opbuild.cli.project_option import add_project_option, open_project, project_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, nargs="?", metavar="DIR", help="default: export/ in the project"
    )
    parser.add_argument(
        "--op", action="append", default=[], metavar="TYPE", help="only this operator; repeatable"
    )
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.importers.export import ascendc_part, exported_files, write_export

    root = project_root(arguments)
    project = ascendc_part(open_project(root, arguments.op), arguments.op)
    folder = arguments.folder or root / "export"
    write_export(exported_files(project, root), folder)
    socs = sorted({config.soc for operator in project.operators for config in operator.socs})
    print(f"Exported {', '.join(operator.type for operator in project.operators)} to {folder}.")
    print("On a machine with the toolkit, add the vendor's build files to that folder:")
    print('  cp -rLn "$ASCEND_HOME_PATH/tools/op_project_templates/ascendc/customize/." .')
    print(
        f"Set ASCEND_COMPUTE_UNIT to {';'.join(socs)} and vendor_name to {project.settings.vendor} "
        "in CMakePresets.json, and run ./build.sh."
    )
    return 0
