"""Runs Reelay over CSV or JSON lines, and prints the numbers of the events at which its formula is false.

Usage: reelay_monitor.py data|flags FORMULA FILE
"""

import csv
import json
import sys
from collections.abc import Iterator, Mapping

import reelay


def steps(kind: str, path: str) -> Iterator[Mapping[str, object]]:
    """Events with data as the fields a0, a1 and so on; or steps with the flags p and s."""
    names = ["a0", "a1", "a2"]
    with open(path, newline="") as file:
        if path.endswith(".csv") and kind == "data":
            yield from (dict(zip(names, row)) for row in csv.reader(file))
        elif path.endswith(".csv"):
            next(file)
            yield from ({"p": row[1] == "1", "s": row[2] == "1"} for row in csv.reader(file))
        elif kind == "data":
            for event in map(json.loads, file):
                yield dict(zip(names, [event["event"], *map(str, event["args"])]))
        else:
            yield from map(json.loads, file)


def main() -> None:
    kind, formula, path = sys.argv[1:]
    update = reelay.discrete_timed_monitor(pattern=formula, condense=False).update
    for number, step in enumerate(steps(kind, path), 1):
        if not update(step)["value"]:
            print(number)


if __name__ == "__main__":
    main()
