"""Prints stable_abi.tsv: each symbol of CPython's stable ABI, with the release that added it.

The list is CPython's Misc/stable_abi.toml, which the abi3info package publishes as Python data.
"""

import textwrap
from collections import defaultdict

import abi3info

HEADING = """\
# The symbols of CPython's stable ABI. patcher/catalog/stable_abi_rows.py prints this file.
# the minor of the Python 3 that added them\tsymbols"""


def main() -> None:
    by_minor = defaultdict(list)
    for symbol, item in [*abi3info.FUNCTIONS.items(), *abi3info.DATAS.items()]:
        by_minor[item.added.minor].append(symbol.name)
    print(HEADING)
    for minor, names in sorted(by_minor.items()):
        for line in textwrap.wrap(" ".join(sorted(names)), 96):
            print(f"{minor}\t{line}")


if __name__ == "__main__":
    main()
