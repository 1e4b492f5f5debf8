"""The imports that wheelfix reads from source text, against those that Python's own parser finds.

WHEELFIX_PYTHON_SOURCES names another folder to compare, such as a whole site-packages.
"""

import ast
import os
import re
import sysconfig
import warnings
from collections import defaultdict
from pathlib import Path

from fixtures.loader import run

STDLIB = Path(sysconfig.get_path("stdlib"))
# The conditions that may make wheelfix leave a branch out.
DECIDABLE = re.compile(
    r"type_checking|mypy|__main__|win|\bnt\b|linux|posix|mac|osx|^(not )?(true|false|0|1)\b"
    r"|\b(and|or) (true|false|0|1)\b",
    re.IGNORECASE,
)


def sources():
    if folder := os.environ.get("WHEELFIX_PYTHON_SOURCES"):
        return sorted(Path(folder).rglob("*.py"))
    return sorted([*STDLIB.glob("[a-c]*.py"), *STDLIB.glob("ctypes/*.py")])


def imports_in(node, certain=True):
    """Yields each import statement's steps, and whether no decidable branch could hide them."""
    if isinstance(node, ast.Import):
        yield from (((0, alias.name, ""), certain) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield (node.level, node.module or "", ",".join(a.name for a in node.names)), certain
    elif isinstance(node, ast.If) and DECIDABLE.search(ast.unparse(node.test)):
        certain = False
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from imports_in(child, certain)
        if isinstance(child, ast.If) and DECIDABLE.search(ast.unparse(child.test)):
            ends = [*child.body, *child.orelse]
            certain &= not any(isinstance(last, ast.Return) for last in ends)


def test_the_imports_are_those_of_the_syntax_tree(build):
    files, found = sources(), defaultdict(set)
    for start in range(0, len(files), 500):
        output = run([build / "tests/tools/python_steps", *files[start : start + 500]])
        assert output.code == 0
        for path, kind, level, module, names, _ in (
            line.split("\t") for line in output.stdout.splitlines()
        ):
            if kind == "import":
                found[path].add((int(level), module, names))

    compared, wrong = 0, []
    for path in files:
        text = path.read_bytes()
        try:
            with warnings.catch_warnings(action="ignore"):
                real = list(imports_in(ast.parse(text)))
        except SyntaxError:
            continue
        compared += len(real)
        missed = {step for step, certain in real if certain} - found[str(path)]
        invented = found[str(path)] - {step for step, _ in real}
        if b"import_module(" in text or b"__import__(" in text:
            invented = {step for step in invented if step[2]}
        if missed or invented:
            wrong.append((str(path), missed, invented))
    print(f"{compared} imports in {len(files)} files")
    assert compared > 100
    assert wrong == []
