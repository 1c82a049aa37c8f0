import shutil
from pathlib import Path

import pytest

from opbuild.cli.main import main
from opbuild.package import layout
from opbuild.package.installed import install
from opbuild.package.toolkit import Toolkit
from tests.package.projects import SOC, build, project, succeed
from tests.projects import write_files

KERNELS = layout.static_folder("acme")


@pytest.fixture
def opp(tmp_path, monkeypatch):
    files = {
        "compiler/version.info": 'Version=7.7.0.1.238\nrequired_opp_abi_version=">=6.3, <=7.7"\n',
        f"opp/built-in/{layout.ops_info_path(SOC)}": '{"Add": {}, "Mul": {}}',
    }
    write_files(tmp_path / "cann", files)
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path / "cann/opp"))
    return tmp_path / "cann/opp"


@pytest.fixture
def acme(tmp_path, opp):
    succeed(build(tmp_path), ASCEND_OPP_PATH=opp)
    return opp / "vendors/acme"


@pytest.fixture
def doctor(tmp_path, capsys):
    def run(*arguments):
        status = main(["doctor", *map(str, arguments)])
        report = capsys.readouterr().out.replace(f"{tmp_path}/", "")
        assert status == ("\nerror: " in report)
        return report

    return run


def test_search_order_and_shadowing(tmp_path, acme, doctor, monkeypatch):
    mine = install(build(tmp_path, project(vendor="mine")), tmp_path / "home", "mine")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{mine}::{mine}/")
    assert doctor() == (
        "Toolkit: cann (version 7.7.0.1.238; loads from compilers >=6.3, <=7.7)\n"
        "Search order:\n"
        "  1. home/vendors/mine (mine 1.0; from ASCEND_CUSTOM_OPP_PATH)\n"
        "  2. cann/opp/vendors/acme (acme 1.0; from config.ini)\n"
        "  3. cann/opp/built-in\n"
        "Shadowing:\n"
        "  Add on ascend910b: home/vendors/mine shadows cann/opp/vendors/acme, cann/opp/built-in\n"
        "No problems found.\n"
    )


def test_altered_missing_and_added_files(acme, doctor):
    write_files(acme / KERNELS, {"add.py": "edited", "new.py": "", "__pycache__/add.pyc": ""})
    (acme / "bin/set_env.bash").unlink()
    assert doctor().splitlines()[-3:] == [
        "error: cann/opp/vendors/acme/bin/set_env.bash: is missing",
        f"error: cann/opp/vendors/acme/{KERNELS}/add.py: was altered after it was installed",
        f"warning: cann/opp/vendors/acme/{KERNELS}/new.py: is not part of the package",
    ]


@pytest.mark.parametrize("name", [layout.MANIFEST, layout.ops_info_path(SOC)])
def test_garbled_files_are_reported(acme, doctor, name):
    (acme / name).write_bytes(b"\xff{")
    assert f"{name}: was altered" in doctor()


def test_a_skipped_package_shadows_nothing(tmp_path, opp, doctor):
    generated = {"lib.so": b"", "version.info": b"custom_opp_compiler_version=8.1.RC1\n"}
    installer = build(tmp_path, generated=generated)
    assert "error: acme-1.0.run: CANN skips this package" in doctor(installer)
    succeed(installer, ASCEND_OPP_PATH=opp)
    report = doctor()
    assert "(acme 1.0; SKIPPED; from config.ini)" in report
    assert "it is from compiler 8.1.RC1, not >=6.3, <=7.7" in report
    assert "Shadowing" not in report


def test_a_package_without_libraries_suits_any_toolkit(tmp_path, opp, doctor):
    write_files(opp.parent, {"compiler/version.info": "required_opp_abi_version=6.3\n"})
    assert "this toolkit accepts its version" in doctor(build(tmp_path))


@pytest.mark.parametrize(
    ("version", "accepted"),
    [
        *((version, True) for version in (None, "7.7.0.1.238", "6.3", "8.2", "6.4,7.0")),
        *((version, False) for version in ("6.2", "8.1.RC1", "7.10", "junk", "7", "7.0,7.8")),
    ],
)
def test_versions_are_compared_as_the_loader_does(version, accepted):
    assert Toolkit(Path(), None, ">=6.3, <=7.7, 8.2").accepts(version) == accepted


@pytest.mark.parametrize(
    ("config_ini", "message"),
    [
        ("# note\nload_priority=acme\n", "config.ini: CANN reads only the first line"),
        ("load_priority=acme, gone\r\n", "vendors/gone: is in config.ini, but there is no such"),
        ("load_priority=x\n", "warning: cann/opp/vendors/acme: is not searched"),
    ],
)
def test_config_ini_mistakes(acme, doctor, config_ini, message):
    (acme.parent / "config.ini").write_text(config_ini)
    assert message in doctor()


def test_a_root_in_the_custom_path_is_not_searched(tmp_path, opp, doctor, monkeypatch):
    succeed(build(tmp_path), ASCEND_CUSTOM_OPP_PATH=tmp_path / "home")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "home"))
    assert "error: home/vendors/acme: is not searched" in doctor()


def test_a_renamed_folder(tmp_path, acme, doctor, monkeypatch):
    shutil.copytree(acme, tmp_path / "renamed")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "renamed"))
    assert "renamed_impl: is missing, so CANN ignores the package" in doctor()


def test_a_package_installed_without_its_libraries(tmp_path, opp, doctor):
    installer = build(tmp_path, host_sources={"build.sh": b""})
    succeed(installer, "--no-host-build", ASCEND_OPP_PATH=opp)
    assert "was installed with --no-host-build" in doctor()


def test_a_machine_without_cann(opp, doctor, monkeypatch):
    monkeypatch.delenv("ASCEND_OPP_PATH")
    report = doctor()
    assert "Toolkit: none" in report
    assert report.splitlines()[-1].startswith("error: found no custom operator package")


def test_a_toolkit_without_a_custom_package(opp, doctor):
    assert doctor().splitlines()[-1].startswith("warning: found no custom operator package")


def test_a_listed_folder_that_holds_no_package(tmp_path, opp, doctor, monkeypatch):
    (tmp_path / "empty/op_impl").mkdir(parents=True)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "empty"))
    assert doctor().splitlines()[-1].startswith("error: empty: holds no package")
    (tmp_path / "empty/libcust_opapi.so").touch()
    assert doctor().endswith("No problems found.\n")
