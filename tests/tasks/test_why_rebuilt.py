from opbuild.cli.main import main

KERNEL = "operators/first/first.py"


def test_why_rebuilt(project, capsys):
    def why(task):
        assert main(["why-rebuilt", task, "--project", str(project.root)]) == 0
        return capsys.readouterr().out

    project.build("ut:first", "package")
    assert "no record of an earlier run" in why("package")
    project.append(KERNEL, "# edited\n")
    project.write("dist/acme-1.0.run", "tampered")
    project.build("ut:first", "package", "seed=3")
    assert f"  {KERNEL} changed\n" in why("ut:first")
    assert "  the variable seed changed\n" in why("ut")
    assert "  its output dist/acme-1.0.run changed\n" in why("package")
    assert main(["why-rebuilt", "pakage", "--project", str(project.root)]) == 1
    assert "did you mean 'package'" in capsys.readouterr().err
