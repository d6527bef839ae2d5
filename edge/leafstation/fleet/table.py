"""The fleet as lines of text."""

from collections import Counter
from collections.abc import Sequence

from leafstation.fleet.rows import FleetRow
from leafstation.report.rows import STATE_WORDS
from leafstation.support.command_line import printable

HEADINGS = ("Station", "Tree", "State", "Index", "Trend", "Measured", "Last heard", "Fault or caution")


def table_lines(rows: Sequence[FleetRow]) -> list[str]:
    """The headings, and then a line for each row."""
    table = [HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]


def _cells(row: FleetRow) -> tuple[str, ...]:
    tree = row.tree
    remarks = [*row.faults, *(note.words for note in tree.notes[:1])]
    if row.is_simulated:
        remarks.append("Simulated")
    return (
        printable(row.station),
        printable(row.region or "-"),
        tree.headline,
        tree.index or "-",
        tree.trend or "-",
        tree.age or tree.day or "-",
        row.last_heard_words,
        "; ".join(dict.fromkeys(remarks)),
    )


def totals_line(rows: Sequence[FleetRow]) -> str:
    counts = Counter(row.tree.state for row in rows)
    states = ", ".join(f"{words.lower()} {counts[state]}" for state, words in STATE_WORDS.items())
    stations = {row.station for row in rows}
    faulty = {row.station for row in rows if row.faults}
    return f"Stations: {len(stations)}, with a fault {len(faulty)}. Trees: {states}."
