"""The kept environments, their packages, and a change to their files that can be undone."""

import csv
import hashlib
import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.utils import canonicalize_name

from fixtures.environment import make_environment
from tests.real.downloads import CACHE, NEWEST, interpreter
from tests.real.installs import conda_install, uv_install, uv_pip

HOME = CACHE / "breadth"
RECIPES = Path(__file__).with_name("environments")
SITE = "lib/python3.11/site-packages"
# A newer torch needs other distributions from NVIDIA than the pinned ones, and chooses them itself.
NEWEST_ROOTS = {"torch": ["torch", "torchvision"]}


def newest_recipe(recipe: Path) -> Path:
    """A recipe of the same projects, with the newest releases that fit together."""
    names = [pin.partition("==")[0] for pin in recipe.read_text().split()]
    newest = HOME / "newest" / recipe.name
    newest.parent.mkdir(parents=True, exist_ok=True)
    wanted = newest.with_suffix(".in")
    wanted.write_text("\n".join(NEWEST_ROOTS.get(recipe.stem, names)))
    options = ["--upgrade", "--python-version=3.11", "--only-binary=:all:"]
    uv_pip("compile", wanted, "-o", newest, *options, "--no-header", "--no-annotate").succeeded()
    return newest


def remembered(path: Path, make):
    """What `make` returned when it was first called for this path, by way of JSON."""
    if not path.exists():
        value = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(value, indent=1))
        path.with_suffix(".part").rename(path)
    return json.loads(path.read_text())


def recorded_files(site: Path) -> dict[str, list[str]]:
    """The files of each distribution that are inside the site folder, from there."""
    packages = {}
    for record in sorted(site.glob("*.dist-info/RECORD")):
        paths = [row[0] for row in csv.reader(record.read_text().splitlines())]
        name = canonicalize_name(record.parent.name.split("-")[0])
        packages[name] = [path for path in paths if not path.startswith(("../", "bin/"))]
    return packages


def conda_files(prefix: Path) -> dict[str, list[str]]:
    packages = {}
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        packages[record["name"]] = [*record["files"], f"conda-meta/{path.name}"]
    return packages


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def change_files(prefix: Path, scene: dict, aside: Path) -> None:
    """Moves each of the scene's `remove` to `aside`, and links each of its `add` into place."""
    for name in scene["remove"]:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).rename(aside / name)
    remove_empty_folders(prefix, scene["remove"])
    for name, source in scene["add"].items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(HOME / source, prefix / name, follow_symlinks=False)


def remove_empty_folders(prefix: Path, names) -> None:
    """As installers do. An empty folder would be imported as a namespace package."""
    for folder in sorted({parent for name in names for parent in Path(name).parents}, reverse=True):
        if (prefix / folder).is_dir() and not any((prefix / folder).iterdir()):
            (prefix / folder).rmdir()


@dataclass(frozen=True)
class Kept:
    """An environment under the cache. A changed recipe gets a new folder, and so new verdicts."""

    name: str

    @property
    def is_conda(self) -> bool:
        return self.name == "conda"

    @cached_property
    def recipe(self) -> Path:
        """conda's stays pinned: it names each library's package, and those names change."""
        pinned = RECIPES / f"{self.name}.txt"
        return newest_recipe(pinned) if NEWEST and not self.is_conda else pinned

    @cached_property
    def folder(self) -> Path:
        return HOME / f"{self.name}-{hashlib.sha256(self.recipe.read_bytes()).hexdigest()[:8]}"

    @property
    def prefix(self) -> Path:
        return self.folder / "prefix"

    def prepare(self) -> None:
        """Installs it if that is not done, and undoes a change that an interruption left."""
        if not (self.folder / "installed").exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            if self.is_conda:
                conda_install(self.prefix, "--file", self.recipe).succeeded()
            else:
                python = make_environment(self.prefix, python=interpreter("3.11")).python
                uv_install("--python", python, "--no-deps", "-r", self.recipe).succeeded()
            (self.folder / "installed").touch()
        self.undo()

    @cached_property
    def packages(self) -> dict[str, list[str]]:
        """The files of each package, from the prefix."""
        if self.is_conda:
            listed = conda_files(self.prefix)
        else:
            found = recorded_files(self.prefix / SITE)
            listed = {name: [f"{SITE}/{file}" for file in found[name]] for name in found}
        return {
            name: [file for file in files if os.path.lexists(f"{self.prefix}/{file}")]
            for name, files in listed.items()
        }

    @contextmanager
    def changed(self, scene: dict):
        remembered(self.folder / "change.json", lambda: scene)
        try:
            change_files(self.prefix, scene, self.folder / "aside")
            yield
        finally:
            self.undo()

    def undo(self) -> None:
        journal, aside = self.folder / "change.json", self.folder / "aside"
        if not journal.exists():
            return
        scene = json.loads(journal.read_text())
        for name in scene["add"].keys() - set(scene["remove"]):
            (self.prefix / name).unlink(missing_ok=True)
        for name in scene["remove"]:
            if os.path.lexists(aside / name):
                (self.prefix / name).parent.mkdir(parents=True, exist_ok=True)
                (self.prefix / name).unlink(missing_ok=True)
                (aside / name).rename(self.prefix / name)
        remove_empty_folders(self.prefix, scene["add"])
        shutil.rmtree(aside, ignore_errors=True)
        journal.unlink()
