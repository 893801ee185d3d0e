"""Runs Reelay over a CSV file, and prints the numbers of the events at which its formula is false.

Usage: reelay_monitor.py data|flags FORMULA FILE
"""

import csv
import sys
from collections.abc import Iterator

import reelay


def steps(kind: str, path: str) -> Iterator[dict[str, object]]:
    """Rows of `name,arg,...` as the fields a0, a1 and so on; or rows of 0 and 1 under a header."""
    with open(path, newline="") as file:
        rows = csv.reader(file)
        if kind == "data":
            names = ["a0", "a1", "a2"]
            yield from (dict(zip(names, row)) for row in rows)
        else:
            _, first, second = next(rows)
            yield from ({first: row[1] == "1", second: row[2] == "1"} for row in rows)


def main() -> None:
    kind, formula, path = sys.argv[1:]
    update = reelay.discrete_timed_monitor(pattern=formula, condense=False).update
    for number, step in enumerate(steps(kind, path), 1):
        if not update(step)["value"]:
            print(number)


if __name__ == "__main__":
    main()
