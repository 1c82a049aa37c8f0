import os
import shutil
import subprocess

import pytest

from tests.package.projects import build, config, operator, project, run, snapshot, sourced, succeed
from tests.projects import write_files

KERNELS = "op_impl/ai_core/tbe/acme_impl"


@pytest.mark.parametrize("name", ["plain", "two words", "it's $(x) `y` \\n *", "-n", "é/deep/"])
def test_relative_paths_of_any_spelling(tmp_path, installer, name):
    succeed(installer.name, f"--install-path={name}", cwd=tmp_path)
    folder = tmp_path / name / "vendors/acme"
    assert (folder / KERNELS / "add.py").is_file()
    assert not (folder.parent / "config.ini").exists()
    assert sourced(folder, "ASCEND_CUSTOM_OPP_PATH") == str(folder)
    assert sourced(folder, "ASCEND_CUSTOM_OPP_PATH", ASCEND_CUSTOM_OPP_PATH="/x") == f"{folder}:/x"
    succeed(installer.name, f"--install-path={name}", "--uninstall", cwd=tmp_path)
    assert os.listdir(folder.parent) == []


@pytest.mark.parametrize("shell", [("bash",), ("busybox", "sh")])
def test_other_shells(installer, upgrade, opp, shell):
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    for each in (installer, upgrade):
        succeed(each, shell=shell, ASCEND_OPP_PATH=opp)
    assert sorted(os.listdir(opp / "vendors/acme" / KERNELS)) == ["__init__.py", "add.py"]
    succeed(upgrade, "--uninstall", shell=shell, ASCEND_OPP_PATH=opp)
    assert os.listdir(opp / "vendors") == []


@pytest.mark.skipif(not shutil.which("busybox"), reason="busybox is not installed")
@pytest.mark.parametrize("flags", [(), ("--no-host-build",)])
def test_busybox_alone_is_enough(tmp_path, installer, flags):
    programs = tmp_path / "bin"
    programs.mkdir()
    subprocess.run(["busybox", "--install", "-s", programs], check=True)
    succeed(installer, *flags, "--install-path=root", cwd=tmp_path, PATH=programs)
    assert (tmp_path / "root/vendors/acme" / KERNELS / "add.py").is_file()


def test_the_flag_comes_before_the_variables(tmp_path, installer, opp):
    variables = {"ASCEND_CUSTOM_OPP_PATH": tmp_path / "custom", "ASCEND_OPP_PATH": opp}
    succeed(installer, "--install-path=~/flag", HOME=tmp_path, **variables)
    assert (tmp_path / "flag/vendors/acme").is_dir()
    assert not (tmp_path / "custom").exists()
    succeed(installer, **variables)
    assert (tmp_path / "custom/vendors/config.ini").read_text() == "load_priority=acme\n"
    assert os.listdir(opp / "vendors") == []


def test_after_set_env_an_upgrade_goes_to_the_same_place(tmp_path, installer, upgrade):
    succeed(installer, f"--install-path={tmp_path}/root")
    folder = tmp_path / "root/vendors/acme"
    succeed(upgrade, ASCEND_CUSTOM_OPP_PATH=f"{tmp_path}/x/vendors/other:{folder}/:")
    assert "2.0" in (folder / KERNELS / "add.py").read_text()
    assert not (folder / "vendors").exists()


@pytest.mark.parametrize(
    ("options", "variables", "message"),
    [
        ([], {}, "no target"),
        ([], {"ASCEND_OPP_PATH": "missing"}, "which is no folder"),
        ([], {"ASCEND_CUSTOM_OPP_PATH": "a/vendors/b:a/vendors/c"}, "lists only other packages"),
        (["--install-path=a:b"], {}, "colon"),
        (["--install-path="], {"ASCEND_OPP_PATH": "."}, "needs a folder"),
        (["--install-path", "a"], {}, "equals sign"),
        (["--noexec", "--uninstall"], {}, "exclude each other"),
        (["--force"], {}, "unknown option --force"),
    ],
)
def test_refusals_write_nothing(tmp_path, installer, options, variables, message):
    before = sorted(tmp_path.rglob("*"))
    finished = run(installer, *options, cwd=tmp_path, **variables)
    assert finished.returncode == 1
    assert message in finished.stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("before", "installed", "removed"),
    [
        ("load_priority=acme2,my_acme\n", "acme,acme2,my_acme\n", "acme2,my_acme\n"),
        ("load_priority=b,acme,a", "acme,b,a\n", "b,a\n"),
        (
            "\ufeffload_priority = b , acme,,a\r\n# note\r\n",
            "acme,b,a\n# note\r\n",
            "b,a\n# note\r\n",
        ),
        ("load_priority=\n# note\n", "acme\n# note\n", "\n# note\n"),
    ],
)
def test_config_ini_keeps_the_others_in_order(installer, opp, before, installed, removed):
    config_ini = opp / "vendors/config.ini"
    config_ini.write_bytes(before.encode())
    config_ini.chmod(0o440)
    succeed(installer, ASCEND_OPP_PATH=opp)
    assert config_ini.read_bytes().decode() == f"load_priority={installed}"
    succeed(installer, "--uninstall", ASCEND_OPP_PATH=opp)
    assert config_ini.read_bytes().decode() == f"load_priority={removed}"
    assert config_ini.stat().st_mode & 0o777 == 0o440


def test_a_config_ini_that_cann_cannot_read_is_left_alone(installer, opp):
    write_files(opp, {"vendors/config.ini": "# ours\nload_priority=a\n"})
    before = snapshot(opp)
    assert "config.ini:1: CANN reads only this line" in run(installer, ASCEND_OPP_PATH=opp).stderr
    assert snapshot(opp) == before


def test_an_upgrade_equals_a_fresh_install(installer, upgrade, opp):
    succeed(upgrade, ASCEND_OPP_PATH=opp)
    fresh = snapshot(opp)
    succeed(installer, ASCEND_OPP_PATH=opp)
    write_files(opp / "vendors/acme" / KERNELS, {"__pycache__/sub.cpython-311.pyc": "stale"})
    for _ in range(2):
        assert succeed(upgrade, "--quiet", ASCEND_OPP_PATH=opp).stdout == ""
        assert snapshot(opp) == fresh


def test_installing_again_repairs_altered_files(installer, opp):
    succeed(installer, ASCEND_OPP_PATH=opp)
    folder = opp / "vendors/acme"
    whole = snapshot(folder)
    (folder / KERNELS / "add.py").write_text("edited")
    (folder / KERNELS / "sub.py").unlink()
    succeed(installer, ASCEND_OPP_PATH=opp)
    assert snapshot(folder) == whole


def test_files_of_others_outlive_upgrade_and_uninstall(installer, upgrade, opp):
    folder = opp / "vendors/acme"
    succeed(installer, ASCEND_OPP_PATH=opp)
    write_files(folder, {"my notes/a b.txt": "mine", f"{KERNELS}/extra.py": "mine too"})
    (folder / "dangling").symlink_to("nowhere")
    mine = {"my notes/a b.txt": b"mine", f"{KERNELS}/extra.py": b"mine too", "dangling": "nowhere"}
    succeed(upgrade, ASCEND_OPP_PATH=opp)
    assert mine.items() <= snapshot(folder).items()
    assert "kept the files" in succeed(upgrade, "--uninstall", ASCEND_OPP_PATH=opp).stderr
    assert snapshot(folder) == mine
    assert not (opp / "vendors/config.ini").exists()
    succeed(installer, ASCEND_OPP_PATH=opp)
    assert mine.items() < snapshot(folder).items()


def test_a_file_of_others_is_never_overwritten(installer, upgrade, opp):
    succeed(upgrade, ASCEND_OPP_PATH=opp)
    write_files(opp / "vendors/acme" / KERNELS, {"sub.py": "mine"})
    before = snapshot(opp)
    assert "sub.py was not installed by opbuild" in run(installer, ASCEND_OPP_PATH=opp).stderr
    assert snapshot(opp) == before


def test_files_of_others_outlive_a_deleted_link(installer, upgrade, opp):
    succeed(installer, ASCEND_OPP_PATH=opp)
    write_files(opp / "vendors/acme", {"notes.txt": "mine"})
    (opp / "vendors/acme").unlink()
    assert "kept" in succeed(upgrade, ASCEND_OPP_PATH=opp).stderr
    assert b"mine" in snapshot(opp).values()


@pytest.mark.parametrize("options", [[], ["--uninstall"]])
@pytest.mark.parametrize("linked", [False, True])
def test_another_installers_folder_is_left_alone(installer, opp, options, linked):
    write_files(opp, {f"vendors/{'real' if linked else 'acme'}/op_proto/lib.so": "theirs"})
    if linked:
        (opp / "vendors/acme").symlink_to("real")
    before = snapshot(opp)
    assert "was not installed by opbuild" in run(installer, *options, ASCEND_OPP_PATH=opp).stderr
    assert snapshot(opp) == before


def test_a_copy_can_be_uninstalled_but_not_upgraded(tmp_path, installer, upgrade, opp):
    succeed(installer, f"--install-path={tmp_path}/original")
    shutil.copytree(tmp_path / "original/vendors/acme", opp / "vendors/acme")
    assert "is a copy" in run(upgrade, ASCEND_OPP_PATH=opp).stderr
    succeed(upgrade, "--uninstall", ASCEND_OPP_PATH=opp)
    assert os.listdir(opp / "vendors") == []


def test_uninstalling_nothing_says_so(tmp_path, installer, opp):
    for root in (opp, tmp_path / "missing"):
        finished = succeed(installer, "--uninstall", f"--install-path={root}")
        assert "acme is not installed" in finished.stdout
    assert not (tmp_path / "missing").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-20],
        lambda content: content + b"\n",
        lambda content: content.replace(b"vendor=acme", b"vendor=acne"),
    ],
)
def test_a_damaged_file_installs_nothing(installer, opp, damage):
    installer.write_bytes(damage(installer.read_bytes()))
    assert run(installer, "--check").returncode == 1
    assert "is damaged" in run(installer, ASCEND_OPP_PATH=opp).stderr
    assert os.listdir(opp / "vendors") == []


def test_looking_inside_installs_nothing(tmp_path, installer, opp):
    def output(*options):
        return succeed(installer, *options, cwd=tmp_path, ASCEND_OPP_PATH=opp).stdout

    kernel = f"packages/vendors/acme/{KERNELS}/add.py"
    assert "--uninstall" in output("--help")
    assert "Version: 1.0\nOperators: 2\nSoCs: ascend910b\n" in output("--info")
    assert "is intact" in output("--check", "--nox11")
    assert kernel in output("--list")
    assert output("--tar", "tf", kernel) == f"{kernel}\n"
    output("--noexec", "--extract=un packed")
    assert (tmp_path / "un packed" / kernel).is_file()
    assert os.listdir(opp / "vendors") == []


def test_installed_files_are_readable_under_any_umask(tmp_path, installer):
    command = ["sh", installer, "--quiet", f"--install-path={tmp_path}/root"]
    subprocess.run(command, umask=0o077, check=True)
    modes = {path.stat().st_mode & 0o777 for path in (tmp_path / "root").rglob("*")}
    assert modes == {0o644, 0o755}


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_the_scripts_pass_shellcheck(tmp_path):
    kernel = config("operators/add/add.cc", "aicpu", soc="aicpu")
    installer = build(tmp_path, project(operator(kernel)))
    succeed(installer, "--no-host-build", f"--install-path={tmp_path}")
    script = tmp_path / "installer.sh"
    script.write_bytes(installer.read_bytes().partition(b"exit\n# The archive follows")[0])
    build_script = tmp_path / "vendors/acme/op_impl/cpu/aicpu_kernel/build.sh"
    checked = subprocess.run(["shellcheck", script, build_script], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
