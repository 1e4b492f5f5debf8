"""What holds for the verdict and the repair of any package, tried on seeded random ones.

WHEELFIX_SEEDS=1000:3000 runs those seeds in place of the usual ones.
"""

import os
import random
import shutil
from collections import Counter

from fixtures.binaries import Library, Program
from tests.e2e.imported import Scene, module

CHOSEN = os.environ.get("WHEELFIX_SEEDS")
SEEDS = range(*map(int, (CHOSEN or "0:60").split(":")))
PLACES = ["beside", "own", "required", "stranger", "prefix", "nowhere"]
IMPORTS = [
    "from . import {0}",
    "try: from . import {0}\nexcept ImportError: pass",
    "if os.getenv('NEVER'): from . import {0}",
    "def later(): from . import {0}",
    "ctypes.CDLL(__path__[0] + '/lib/lib{0}.so')\nfrom . import {0}",
    "",
]
TABLE = {
    "required": {"broken": "error", "absent": "error", "unverified": "warning"},
    "optional": {"broken": "error", "absent": "warning", "unverified": "note"},
    "unreached": {"broken": "warning", "absent": "note", "unverified": "note"},
}


def fill(scene: Scene, seed: int) -> None:
    """A package with a few modules, plug-ins and programs, whose libraries lie anywhere."""
    chance = random.Random(seed)
    own, required, stranger = {}, {"q/x.py": ""}, {"r/x.py": ""}
    source = ["import ctypes, os"]
    for name in "xyw"[: chance.randint(1, 3)]:
        library = Library(f"lib{name}.so")
        fields = {"needs": [library.soname], "runpath": "$ORIGIN"}
        kind = chance.choice(["module", "module", "module", "plug-in", "program"])
        if kind == "module":
            own[f"p/{name}.so"] = module(name=name, **fields)
            source.append(chance.choice(IMPORTS).format(name))
        else:
            own[f"p/{name}-{kind}"] = Library(**fields) if kind == "plug-in" else Program(**fields)
        place = chance.choice(PLACES)
        holders = {
            "beside": (own, "p"),
            "own": (own, "p/lib"),
            "required": (required, "q"),
            "stranger": (stranger, "r"),
        }
        if place in holders:
            members, folder = holders[place]
            members[f"{folder}/{library.soname}"] = library
        elif place == "prefix":
            library.write(scene.prefix / "lib" / library.soname)
    scene.add("p", {"p/__init__.py": "\n".join(source), **own}, requires=["q"])
    scene.add("q", required)
    scene.add("r", stranger)


def add_working_module(scene: Scene, name: str) -> None:
    module(name=name).write(scene.site / f"p/{name}.so")


def scenes(stage):
    for seed in SEEDS:
        scene = Scene(stage)
        fill(scene, seed)
        yield seed, scene
        shutil.rmtree(scene.prefix)


def test_the_invariants(stage):
    seen = Counter()
    for seed, scene in scenes(stage):

        def findings(scene=scene):
            return stage.wheelfix("check", "--json", scene.prefix).findings()

        def plan(*options, scene=scene):
            return stage.wheelfix("-n", "--json", scene.prefix, *options)

        alone, edits = findings(), plan().changes()
        for finding in alone:
            if finding["reach"]:
                assert finding["severity"] == TABLE[finding["reach"]][finding["cause"]], seed
                assert (finding["reach"], finding["severity"]) != ("required", "note"), seed
                seen[finding["reach"], finding["cause"]] += 1
        if scene.environment.run("import p").code == 0:
            assert not [f for f in alone if f["import"] == "p" and f["severity"] == "error"], seed

        # What is repaired follows from the reach and the cause, whatever severity they give.
        for finding in plan().findings():
            if finding["cause"] == "broken" or "loads it first" in finding["message"]:
                assert finding["fixed"] or finding["code"] == "loaded-first", seed
            elif finding["cause"] == "absent" and finding["fixed"]:
                assert finding["reach"] == "required", seed
            seen["fixed", finding["severity"]] += finding["fixed"]
        assert plan("--strict").changes() == edits, seed

        add_working_module(scene, "one")
        beside_one = findings()
        assert plan().changes() == edits, seed
        add_working_module(scene, "two")
        assert (findings(), plan().changes()) == (beside_one, edits), seed

    if not CHOSEN:  # most cells of the table must be met, or agreement means little
        assert len([key for key in seen if key[0] in TABLE]) >= 7
        assert min(seen["fixed", "error"], seen["fixed", "warning"]) >= 3
