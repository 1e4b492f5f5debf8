import pytest

from fixtures.binaries import Program
from fixtures.command import BUILD, ROOT
from fixtures.tree import write_tree
from tests.packaging.pages import blocks, shell
from tests.packaging.terminal import Terminal

FILES = ["torch 1.whl", "release.whl", "outline.txt", "output/file"]


@pytest.fixture(scope="session", params=["bash", "zsh"])
def terminal(request, tmp_path_factory):
    """An interactive shell with our completion, in a folder of FILES, with `snake3` on PATH."""
    files = {**dict.fromkeys(FILES, ""), "tools/snake3": Program()}
    folder = write_tree(tmp_path_factory.mktemp("folder"), files)
    terminal = Terminal(request.param, tmp_path_factory.mktemp("home"), folder)
    yield terminal
    terminal.close()


@pytest.fixture(scope="session")
def release_url():
    return "https://example.org/releases/download/v1"


@pytest.fixture(scope="session")
def dist(tmp_path_factory, release_url):
    """The folder that `make dist` fills, for the machines in $MACHINES if that is set."""
    folder = tmp_path_factory.mktemp("release") / "dist"
    command = blocks("install.md", "The portable wheel")[0].splitlines()[0]
    shell(command, ROOT, BUILD=BUILD, DIST=folder, RELEASE_URL=release_url).succeeded()
    return folder
