"""A venv whose Python was upgraded or removed under it."""

from tests.e2e.imported import framework
from tests.e2e.stage import only


def test_packages_that_the_new_python_does_not_see(scene):
    scene.add("fw", framework())
    current = scene.site.parent
    current.rename(current.with_name("python3.6"))
    finding = only(scene.fails("import fw", "No module named"), severity="error")
    assert finding["code"] == "wrong-build"
    assert f"for python3.6, and the interpreter is now {current.name}" in finding["message"]

    scene.site.mkdir(parents=True)
    scene.add("fw", framework())
    assert "python3.6" in only(scene.works("import fw"), code="doubtful-target")["message"]


def test_an_interpreter_that_is_gone(scene):
    scene.add("fw", framework())
    scene.works("import fw", "--strict")
    scene.environment.python.unlink()
    scene.environment.python.symlink_to(scene.prefix / "removed/python3")
    finding = only(scene.stage.check(scene.prefix, expect=0), severity="warning")
    assert "bin/python, is a link that leads nowhere" in finding["message"]
