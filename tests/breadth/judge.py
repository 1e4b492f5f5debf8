"""What the real interpreter makes of an environment, healthy and then changed."""

import json
import mmap
import re
from pathlib import Path

from fixtures.loader import run
from tests.breadth.environment import HOME, SITE, Kept, is_elf, remembered
from tests.real.installs import QUIET

FAILS = "an import fails"
LOADS = "all native code loads"
PARTLY = "imports work, but some native code is lost"
IN_PYTHON = "an import fails although all native code loads"

VARIABLES = QUIET | {
    "PATH": "/usr/bin:/bin",
    "LC_ALL": "C.UTF-8",
    "HOME": HOME,
    "PYTHONPYCACHEPREFIX": HOME / "bytecode",
    "PYTHONSAFEPATH": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "CC": "false",  # some packages try to compile a module that is missing
}
LOADER_WORDS = re.compile("undefined symbol|cannot open shared object|not found .required by")


def probe(prefix: Path, **request) -> dict:
    request = {"imports": [], "modules": [], "libraries": []} | request
    script = Path(__file__).with_name("probe.py")
    done = run([prefix / "bin/python", script, json.dumps(request)], VARIABLES, cwd=prefix)
    if done.code == 0 and done.stdout.endswith("}\n"):
        return json.loads(done.stdout.splitlines()[-1])
    # A crash, or an interpreter that cannot start. The imports alone say whose fault that is.
    failed = {}
    if request["modules"] or request["libraries"]:
        failed = probe(prefix, imports=request["imports"])["failed"]
    lost = request["modules"] + request["libraries"] or request["imports"]
    return {"failed": failed | dict.fromkeys(lost, done.stderr[-200:].strip()), "mapped": []}


def stem_of(file: str) -> str:
    return str(Path(file).with_name(Path(file).name.split(".")[0]))


def is_module(path: Path) -> bool:
    if path.suffix != ".so" or not is_elf(path):
        return False
    stem = path.name.split(".")[0]
    hook = f"PyInit_{path.parent.name if stem == '__init__' else stem}\0"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(hook.encode(), 0, 1 << 25) >= 0


def top_level_names(files: list[str]) -> list[str]:
    """The outermost packages and lone modules, looking through namespace packages."""
    inside = [Path(file).relative_to(SITE) for file in files if file.startswith(f"{SITE}/")]
    code = [path for path in inside if path.suffix in (".py", ".so")]
    packages = {path.parent for path in code if path.name.startswith("__init__.")}
    outermost = [path for path in packages if packages.isdisjoint(path.parents)]
    names = {".".join(path.parts) for path in outermost if len(path.parts) <= 2}
    names |= {path.name.split(".")[0] for path in code if len(path.parts) == 1}
    return sorted(name for name in names if name.replace(".", "_").isidentifier())


def survey_package(kept: Kept, files: list[str]) -> dict | None:
    native = [file for file in files if ".so" in file and is_elf(kept.prefix / file)]
    if not native:
        return None
    modules = [file for file in native if is_module(kept.prefix / file)]
    imports = top_level_names(files) or (["os"] if modules else [])
    seen = {"failed": {}, "mapped": []}
    if imports:
        seen = probe(kept.prefix, imports=imports, modules=[f"./{stem_of(m)}" for m in modules])
    prefix = f"{kept.prefix.resolve()}/"
    return {
        "imports": [name for name in imports if name not in seen["failed"]],
        "modules": [file for file in modules if f"./{stem_of(file)}" not in seen["failed"]],
        "libraries": [file for file in native if file not in modules],
        "mapped": [path.removeprefix(prefix) for path in seen["mapped"] if path.startswith(prefix)],
        "failed": seen["failed"],
    }


def survey(kept: Kept) -> dict[str, dict]:
    """What works in each binary package of the healthy environment, and which files that maps."""
    found = {
        name: remembered(
            kept.folder / f"survey/{name}.json", lambda f=files: survey_package(kept, f)
        )
        for name, files in kept.packages.items()
    }
    return {name: package for name, package in found.items() if package}


def users_of(healthy: dict[str, dict], scene: dict) -> list[str]:
    """The packages that map a changed file: its own first, then the small ones."""
    touched, owner = set(scene["remove"]), scene["package"]
    users = [name for name in healthy if not touched.isdisjoint(healthy[name]["mapped"])]
    users.sort(key=lambda name: (name != owner, len(healthy[name]["mapped"])))
    return users


def judge(kept: Kept, healthy: dict[str, dict], scene: dict) -> dict:
    """Tries the changed package, then each that used a changed file. Call it inside the scene."""
    touched, owner, users = set(scene["remove"]), scene["package"], users_of(healthy, scene)
    verdict = {"verdict": LOADS, "why": ""}
    for name in users:
        package = healthy[name]
        modules = [stem_of(file) for file in package["modules"]]
        libraries = [file for file in package["libraries"] if file in package["mapped"]]
        if name == owner and scene["kind"] in ("release", "build"):
            # The new files have modules of their own, and other names for their libraries.
            stems = {stem_of(file) for file in scene["add"] if file.endswith((".so", ".pyd"))}
            modules = [stem for stem in modules if stem in stems or scene["kind"] == "build"]
            libraries = [file for file in libraries if file in scene["add"]]
        failed = probe(
            kept.prefix,
            imports=package["imports"],
            modules=[f"./{stem}" for stem in modules],
            libraries=[f"./{file}" for file in libraries],
        )["failed"]
        if not failed:
            continue
        what, why = next(iter(failed.items()))
        is_native = failed.keys() - set(package["imports"]) or LOADER_WORDS.search(str(failed))
        if what in package["imports"] and (is_native or scene["kind"] != "release"):
            return {"verdict": FAILS, "why": f"import {what}: {why}"}
        if is_native or verdict["verdict"] == LOADS:
            verdict = {"verdict": PARTLY if is_native else IN_PYTHON, "why": f"{what}: {why}"}
    if verdict["verdict"] == LOADS and (
        scene["kind"] == "build" or (scene["kind"] != "release" and not users)
    ):
        # No import misses these libraries, but the package may open them later.
        changed = [file for file in healthy[owner]["libraries"] if file in touched]
        failed = probe(kept.prefix, libraries=[f"./{file}" for file in changed])["failed"]
        if failed:
            return {"verdict": PARTLY, "why": " ".join(failed.values())}
    return verdict
