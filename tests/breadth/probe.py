"""Runs in the environment that is judged: imports a package, then loads its native files.

The argument is a JSON object. `imports` are names to import. `modules` are paths without a suffix,
to be loaded under a suffix that this Python takes. `libraries` are whole paths. The last line of
the output is a JSON object: why each of those `failed`, and the files that are `mapped`.
"""

import importlib.machinery
import json
import os
import sys


def load(path):
    import ctypes  # only now, since it loads libraries of its own

    ctypes.CDLL(path)


def load_module(stem):
    paths = [stem + suffix for suffix in importlib.machinery.EXTENSION_SUFFIXES]
    load(next(filter(os.path.exists, paths), paths[0]))


def main():
    request, failed = json.loads(sys.argv[1]), {}
    for key, attempt in (("imports", __import__), ("modules", load_module), ("libraries", load)):
        for name in request[key]:
            try:
                attempt(name)
            except BaseException as error:
                failed[name] = f"{type(error).__name__}: {' '.join(str(error).split())[-200:]}"
    with open("/proc/self/maps") as maps:
        mapped = {line[line.index("/") : -1] for line in maps if "/" in line}
    print("\n" + json.dumps({"failed": failed, "mapped": sorted(mapped)}), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
