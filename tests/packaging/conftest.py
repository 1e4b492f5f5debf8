import pytest

from fixtures.binaries import Program
from fixtures.tree import write_tree
from tests.packaging.terminal import Terminal

FILES = ["torch 1.whl", "release.whl", "outline.txt", "output/file"]


@pytest.fixture(scope="session", params=["bash", "zsh"])
def terminal(request, tmp_path_factory):
    """An interactive shell with our completion, in a folder of FILES, with `snake3` on PATH."""
    files = {**dict.fromkeys(FILES, ""), "tools/snake3": Program()}
    folder = write_tree(tmp_path_factory.mktemp("folder"), files)
    shell = Terminal(request.param, tmp_path_factory.mktemp("home"), folder)
    yield shell
    shell.close()
