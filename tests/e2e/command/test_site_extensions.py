"""What an environment imports from outside its site folder."""

import json
import os
import sys
import sysconfig
from pathlib import Path

import pytest

from fixtures.loader import run, run_isolated
from fixtures.tree import differences, snapshot, write_tree
from tests.e2e.imported import CORE, errors, module
from tests.e2e.stage import NOT_FOUND, PYTHON, only, under

FINDER = """
import importlib.machinery, sys
MAPPING = {{'p': '{project}/p'}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.machinery.PathFinder.find_spec(name, ['{project}'])
sys.meta_path.append(Finder)
"""


def editable(scene, members):
    project = scene.stage.new_folder("project")
    write_tree(project, {"p/__init__.py": "", "p/m.so": module(CORE), "build/p/m.so": module(CORE)})
    url = json.dumps({"url": project.as_uri(), "dir_info": {"editable": True}})
    members = {name: text.format(project=project) for name, text in members.items()}
    scene.add("p", {**members, ".dist-info/direct_url.json": url}, requires=["core"])
    scene.add("core", under("core/lib", CORE))
    return project


@pytest.mark.parametrize(
    "members",
    [
        {"__editable__.p.pth": "{project}\n"},
        {
            "__editable__.p.pth": "import __editable___p_finder\n",
            "__editable___p_finder.py": FINDER,
        },
    ],
)
def test_an_editable_install_is_checked_and_changes_only_with_force(scene, members):
    project = editable(scene, members)
    before = snapshot(project)
    finding = only(scene.fails("import p.m", NOT_FOUND), severity="error")
    assert (finding["code"], finding["files"]) == ("off-path", ["m.so"])
    assert "--force" in finding["fix"]
    scene.repair(expect=1)
    assert differences(before, snapshot(project)) == []

    scene.repair("--force")
    scene.works("import p.m")
    scene.stage.wheelfix("undo", scene.prefix, expect=0)
    assert differences(before, snapshot(project)) == []


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_an_editable_install_whose_module_was_cleaned_away(scene, harm):
    project = editable(scene, {"__editable__.p.pth": "{project}\n"})
    assert not scene.stage.check(scene.prefix, project, expect=1).findings(code="deleted-file")
    harm(project / "p/m.so")
    scene.environment.run("import p.m").failed()
    finding = only(scene.stage.check("--strict", scene.prefix, expect=1), code="deleted-file")
    assert finding["commands"][0][-2:] == ["-e", str(project)]


def test_an_editable_install_that_cannot_be_followed_is_a_warning(scene):
    editable(scene, {"p.pth": "import unusual\n", "unusual.py": ""})
    finding = only(scene.works("import unusual"), severity="warning")
    assert (finding["code"], finding["files"]) == ("unreadable-file", ["p-1.0.dist-info"])


def test_a_site_folder_that_a_pth_file_adds_provides(scene):
    layer = scene.stage.site(scene.stage.wheel("core", under("core/lib", CORE)))
    scene.add("p", {"p/m.so": module(CORE), "layer.pth": f"{layer}\n"}, requires=["core"])
    assert errors(scene.fails("import p.m", NOT_FOUND)) == ["off-path"]
    scene.repair()
    scene.works("import p.m")


@pytest.mark.parametrize("sees_base", [True, False])
def test_the_base_installation_provides_only_if_the_venv_sees_it(stage, sees_base):
    base, prefix = stage.folder / "base", stage.folder / "env"
    python = write_tree(
        base, {f"bin/{PYTHON}": Path(os.path.realpath(sys.executable)).read_bytes()}
    )
    (python / "bin" / PYTHON).chmod(0o755)
    (base / "lib" / PYTHON).mkdir(parents=True)
    for item in Path(sysconfig.get_path("stdlib")).iterdir():
        if item.name != "site-packages":
            (base / "lib" / PYTHON / item.name).symlink_to(item)
    stage.site(stage.wheel("core", under("core/lib", CORE))).rename(
        base / "lib" / PYTHON / "site-packages"
    )
    options = ["--without-pip", *["--system-site-packages"] * sees_base]
    run([base / "bin" / PYTHON, "-m", "venv", *options, prefix]).succeeded()
    site = stage.site(stage.wheel("p", {"p/m.so": module(CORE)}, requires=["core"]))
    site.rename(prefix / "lib" / PYTHON / "site-packages")

    run_isolated(prefix / "bin/python", "-c", "import p.m").failed(NOT_FOUND)
    stage.wheelfix(prefix, expect=0 if sees_base else 1)
    assert (run_isolated(prefix / "bin/python", "-c", "import p.m").code == 0) == sees_base
