"""The README and the guide to a failing import, as written but for the package's name."""

import re

import pytest

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.demo import IMPORT, make_wheels
from fixtures.environment import make_environment
from fixtures.tree import snapshot
from fixtures.wheels import make_wheel
from tests.packaging.pages import blocks, shell

README = (ROOT / "README.md").read_text()
NOT_FOUND = "cannot open shared object file"
LINES = re.findall(r"^wheelfix .*#.*", README.replace("torch", "example"), re.MULTILINE)
EXPLAIN, REPAIR, UNDO, IMPORT_ALL, READ, REPAIR_WHEELS, BUNDLE = LINES


@pytest.fixture
def broken(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    environment = make_environment(tmp_path / ".venv", split=True)
    environment.install(*make_wheels(tmp_path / "wheels"))
    environment.run(IMPORT).failed(NOT_FOUND)
    return environment


def test_explain_repair_and_undo(tmp_path, build, broken):
    before = snapshot(broken.prefix)
    for check in (EXPLAIN, IMPORT_ALL, READ):
        shell(check, tmp_path, build).failed("libcublas.so.11")
    assert "import example works" in shell(REPAIR, tmp_path, build).succeeded()
    assert broken.run(IMPORT).succeeded() == "42"
    shell(UNDO, tmp_path, build).succeeded()
    assert snapshot(broken.prefix) == before


@pytest.mark.parametrize("heading", ["Repair it", "If it fails after the import"])
def test_the_guide_to_a_failing_import(tmp_path, build, broken, heading):
    def lines(title):
        text = blocks("import-fails.md", title)[0].replace("; torch.ones(3)", "")
        return text.replace("torch", "example").splitlines()

    before = snapshot(broken.prefix)
    shell(*lines("Find the cause"), tmp_path, build).failed("off-path")
    look, repair = lines(heading)
    assert "libcublas.so.11" in shell(look, tmp_path, build).stdout
    assert snapshot(broken.prefix) == before
    shell(repair, tmp_path, build).succeeded()
    assert broken.run(IMPORT).succeeded() == "42"
    shell(*lines("Take the repair back"), tmp_path, build).succeeded()
    assert snapshot(broken.prefix) == before


def test_repair_wheels(tmp_path, build, split_env):
    split_env.install(*make_wheels(tmp_path / "dist"))
    split_env.run(IMPORT).failed(NOT_FOUND)
    shell(REPAIR_WHEELS, tmp_path, build).succeeded()
    split_env.install(*(tmp_path / "wheelhouse").iterdir())
    assert split_env.run(IMPORT).succeeded() == "42"


def test_release(tmp_path, build, plain_env):
    helper = Library("libhelper.so.1", exports=["helper"], value=7)
    libraries = helper.write(tmp_path / "libraries" / helper.soname).parent
    module = Module("example", needs=[helper], imports=["helper"])
    plain_env.install(make_wheel(tmp_path / "dist", "example", {"example.so": module}))
    plain_env.run(IMPORT).failed(NOT_FOUND)
    shell(BUNDLE, tmp_path, build, LD_LIBRARY_PATH=libraries).succeeded()
    plain_env.install(*tmp_path.glob("wheelhouse/*manylinux*"))
    assert plain_env.run(IMPORT).succeeded() == "7"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_of_the_manual_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    lost = []
    for page in pages:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                lost.append(f"{page.name}: {path}#{anchor}")
    assert lost == [] != pages
