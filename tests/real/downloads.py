"""Real wheels, conda packages and interpreters, fetched once into ~/.cache/wheelfix."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

from fixtures.loader import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wheelfix"
WHEELS = CACHE / "wheels"
NEWEST = bool(os.environ.get("WHEELFIX_NEWEST"))
"""Whatever is not pinned is looked up again."""


def download(
    *requirements: str,
    python: str = "3.11",
    platform: str | None = None,
    dependencies: bool = False,
    newest: bool = NEWEST,
) -> list[Path]:
    """The wheels that pip picks. The index is asked only the first time, unless `newest`."""
    request = ["--only-binary=:all:", f"--python-version={python}", *requirements]
    if platform:
        request.append(f"--platform={platform}")
    if not dependencies:
        request.append("--no-deps")
    listing = CACHE / "requests" / hashlib.sha256(repr(request).encode()).hexdigest()[:16]
    if listing.exists() and not newest:
        wheels = [WHEELS / name for name in listing.read_text().split()]
        if all(wheel.exists() for wheel in wheels):
            return wheels

    pip = [sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"]
    run([*pip, "download", "--dest", WHEELS, *request], timeout=3600).succeeded()
    # `pip download` does not say which files it picked, but a dry run against them does.
    dry_run = ["install", "--dry-run", "--ignore-installed", "--report=-", "--target=unused"]
    report = run([*pip, *dry_run, "--no-index", "--find-links", WHEELS, *request]).succeeded()
    urls = [item["download_info"]["url"] for item in json.loads(report)["install"]]
    wheels = [Path(unquote(urlparse(url).path)) for url in urls]
    listing.parent.mkdir(exist_ok=True)
    listing.write_text("".join(f"{wheel.name}\n" for wheel in wheels))
    return wheels


def source_tree(project: str, version: str) -> Path:
    """The release's source distribution, unpacked. Tests must not change it."""
    tree = CACHE / "sources" / f"{project}-{version}"
    if not tree.exists():
        tree.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=tree.parent) as folder:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder]
            run([*pip, f"--no-binary={project}", f"{project}=={version}"]).succeeded()
            run(["tar", "-xf", *Path(folder).iterdir()], cwd=Path(folder)).succeeded()
            next(path for path in Path(folder).iterdir() if path.is_dir()).rename(tree)
    return tree


def built_wheel(project: str, version: str) -> Path:
    """The release as this machine builds it from source, with nothing bundled."""
    folder = CACHE / "built" / f"{project}-{version}"
    if not any(folder.glob("*.whl")):
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder]
        run([*pip, f"--no-binary={project}", f"{project}=={version}"], timeout=3600).succeeded()
    return next(folder.glob("*.whl"))


def pick(wheels: list[Path], *projects: str) -> list[Path]:
    """The wheel of each project, in the order asked."""
    by_project = {wheel.name.split("-")[0].lower(): wheel for wheel in wheels}
    return [by_project[project.replace("-", "_")] for project in projects]


def conda_prefix(name: str, *arguments: str) -> Path:
    """A prefix with these packages from conda-forge. Tests must not change it."""
    prefix = CACHE / "conda" / name
    if not any(prefix.glob("conda-meta/*.json")):
        if shutil.which("micromamba") is None:
            raise FileNotFoundError(f"micromamba must be on PATH to fetch {' '.join(arguments)}")
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as packages:
            create = [
                "micromamba",
                "create",
                "--yes",
                "--root-prefix",
                packages,
                "--prefix",
                prefix,
            ]
            channel = ["--override-channels", "--channel", "conda-forge"]
            run([*create, *channel, *arguments], timeout=3600).succeeded()
    return prefix


@cache
def interpreter(version: str) -> Path:
    """Python X.Y from PATH, pyenv or conda-forge."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    candidates = [shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]
    for candidate in filter(None, candidates):
        # pyenv puts a shim on PATH for every version, and most of them refuse to run.
        probe = run([candidate, "-c", "import sys; print(sys.executable)"])
        if probe.code == 0:
            return Path(probe.stdout.strip())
    return conda_prefix(f"python{version}", f"python={version}") / "bin/python"
