"""What the scripts that derive and check the catalog's rows have in common."""

import re
import subprocess
from pathlib import Path

DATA = Path(__file__).resolve().parent / "data"
CLAUSE = r"((==|!=)\d+(\.\d+)*(\.\*)?|[<>]=?\d+(\.\d+)*)"
SPECIFIER = rf"{CLAUSE}(,{CLAUSE})*"


class InputError(Exception):
    """A file, or the answer of a program, that cannot be read as what it should be."""


def read_table(path: Path, line_pattern: str, expected: str) -> list[list[str]]:
    """The fields of each row. `expected` describes `line_pattern` to the author of a bad line."""
    try:
        lines = path.read_text(encoding="utf-8").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot read the table: {error}") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        if not line or line.startswith("#"):
            continue
        if not re.fullmatch(line_pattern, line):
            raise InputError(f"{path}:{number}: expected {expected}")
        rows.append(line.split("\t"))
    return rows


def run_program(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
