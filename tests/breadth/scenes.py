"""The ways to break an environment. A scene names files to remove, and files to link in.

The first seeds are the rows of environments/releases.tsv. Each later one draws a scene at random.
"""

import os
import random
import re
import shutil
from pathlib import Path

from tests.breadth.environment import HOME, RECIPES, SITE, Kept, conda_files, recorded_files
from tests.real.installs import conda_install, uv_install

# How often each is drawn. torch's import is the slowest to judge.
WEIGHTS = {"science": 5, "services": 5, "conda": 3, "torch": 1}
OTHER_BUILDS = {
    "Python 3.10": ["--python-version=3.10"],
    "Python 3.12": ["--python-version=3.12"],
    "Python 3.13": ["--python-version=3.13"],
    "musl": ["--python-version=3.11", "--python-platform=x86_64-unknown-linux-musl"],
    "aarch64": ["--python-version=3.11", "--python-platform=aarch64-manylinux_2_34"],
    "macOS": ["--python-version=3.11", "--python-platform=aarch64-apple-darwin"],
    "Windows": ["--python-version=3.11", "--python-platform=x86_64-pc-windows-msvc"],
}
LARGEST_OTHER_BUILD = 100 << 20
RELEASES = [
    line.split("\t")
    for line in (RECIPES / "releases.tsv").read_text().splitlines()
    if not line.startswith("#")
]


def environment_of(seed: int) -> str:
    if seed < len(RELEASES):
        return RELEASES[seed][0]
    return random.Random(f"environment {seed}").choices(list(WEIGHTS), list(WEIGHTS.values()))[0]


def fetch(kept: Kept, requirement: str, *options: str) -> dict[str, str] | None:
    """Where each file of that package would go, and its copy. None if there is no such build."""
    store = HOME / "store" / re.sub(r"[^\w.]+", "-", " ".join([requirement, *options]))
    if not (store / "fetched").exists():
        shutil.rmtree(store, ignore_errors=True)
        if kept.is_conda:
            done = conda_install(store, "--no-deps", requirement)
        else:
            done = uv_install("--target", store, "--no-deps", requirement, *options)
        if "No solution found" in done.stderr:
            return None
        done.succeeded()
        (store / "fetched").touch()
    (files,) = (conda_files if kept.is_conda else recorded_files)(store).values()
    return {
        file if kept.is_conda else f"{SITE}/{file}": str((store / file).relative_to(HOME))
        for file in files
        if os.path.lexists(store / file)
    }


def replacement(kept: Kept, package: str, files: dict[str, str]) -> dict:
    overwritten = [file for file in files if os.path.lexists(kept.prefix / file)]
    others = {f for name in kept.packages if name != package for f in kept.packages[name]}
    remove = set(kept.packages[package]) - others | set(overwritten)
    return {"package": package, "remove": sorted(remove), "add": files}


def other_release(kept: Kept, requirement: str) -> dict:
    files = fetch(kept, requirement, *([] if kept.is_conda else ["--python-version=3.11"]))
    assert files, f"{requirement} cannot be had"
    scene = replacement(kept, requirement.split("=")[0], files)
    return scene | {"kind": "release", "story": f"{requirement} is installed instead"}


def other_build(kept: Kept, healthy: dict, package: str, rng: random.Random) -> dict | None:
    native = healthy[package]["modules"] + healthy[package]["libraries"]
    if kept.is_conda or sum((kept.prefix / f).stat().st_size for f in native) > LARGEST_OTHER_BUILD:
        return None
    (pin,) = [line for line in kept.recipe.read_text().split() if line.startswith(f"{package}==")]
    build = rng.choice(list(OTHER_BUILDS))
    if not (files := fetch(kept, pin, *OTHER_BUILDS[build])):
        return None
    story = f"{pin} is the build for {build}"
    return replacement(kept, package, files) | {"kind": "build", "story": story}


def library_of(kept: Kept, healthy: dict, package: str, rng: random.Random) -> str | None:
    """conda's programs are not judged, so there it is a library that some import uses."""
    libraries = healthy[package]["libraries"]
    if kept.is_conda:
        libraries = [f for f in libraries if any(f in p["mapped"] for p in healthy.values())]
    return rng.choice(libraries) if libraries else None


def deletion(package: str, file: str | None) -> dict | None:
    story = f"{file} is deleted"
    scene = {"kind": "deletion", "story": story, "package": package, "remove": [file], "add": {}}
    return scene if file else None


def deleted_library(kept: Kept, healthy: dict, package: str, rng: random.Random) -> dict | None:
    return deletion(package, library_of(kept, healthy, package, rng))


def deleted_module(kept: Kept, healthy: dict, package: str, rng: random.Random) -> dict | None:
    return deletion(package, rng.choice(healthy[package]["modules"] or [None]))


def swapped_library(kept: Kept, healthy: dict, package: str, rng: random.Random) -> dict | None:
    """With another package's build of the same library if there is one, else with any other."""
    if not (file := library_of(kept, healthy, package, rng)):
        return None

    def family(path):
        return re.split(r"[-.]", Path(path).name)[0]

    others = [other for p in healthy.values() for other in p["libraries"] if other != file]
    other = rng.choice([other for other in others if family(other) == family(file)] or others)
    return {
        "kind": "swap",
        "story": f"{file} is a copy of {other}",
        "package": package,
        "remove": [file],
        "add": {file: str((kept.prefix / other).relative_to(HOME))},
    }


def make_scene(seed: int, kept: Kept, healthy: dict) -> dict:
    if seed < len(RELEASES):
        return other_release(kept, RELEASES[seed][1])
    rng = random.Random(seed)
    ways = [other_build, deleted_library, swapped_library, deleted_module]
    way = rng.choices(ways, [0 if kept.is_conda else 3, 3, 3, 1])[0]
    while not (scene := way(kept, healthy, rng.choice(sorted(healthy)), rng)):
        pass
    return scene
