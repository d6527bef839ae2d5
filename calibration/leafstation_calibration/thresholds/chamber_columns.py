"""Find the header of a table of pressure-chamber values, and what each of its columns holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leafstation.support.errors import InputError
from leafstation.support.table_text import split_cells
from leafstation.weather.units import words

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
MPA_PER_UNIT = {"MPa": 1, "bar": 0.1, "kPa": 0.001, "psi": 0.00689476}

# These match names as `words` spells them, in English and Spanish.
_DATE = r"\b(date|fecha|timestamp|datetime)\b"
_VAGUE_DATE = r"^(day|dia|time|when)\b"
_TIME = r"^(time|hour|hora)\b"
_TREE = r"\b(tree|region|arbol|vine|cepa|plant|planta)\b"
_VAGUE_TREE = r"\b(block|plot|parcela|treatment|tratamiento|name|nombre)\b"
_POTENTIAL = r"\b(m?swp|m?lwp|wp|potential|potencial|psi|pressure|presion|chamber|bomb|mpa|bars?|bares)\b"
_VAGUE_POTENTIAL = r"\b(leaf|hoja|stem|tallo|value|valor|reading|lectura|kpa)\b"
_NOT_POTENTIAL = (
    r"\b(base ?line|diff\w*|deviation|below|sd|se|std\w*|error|target|soil|suelo|vpd|dpv|vapou?r|air|atmos\w*"
    r"|osmotic\w*|turgor|hpa|baro\w*|predawn|pre dawn|pd|pd?l?wp|alba|temp\w*|notes?|comments?|count|number|no|id)\b"
)
_UNITS = {"MPa": r"\bm ?pa\b", "bar": r"\b(bars?|bares)\b", "kPa": r"\bk ?pa\b"}


@dataclass(frozen=True)
class Columns:
    separator: str
    header_line: int
    """Counted from 1."""
    names: list[str]
    date: int
    time: int | None
    tree: int | None
    potentials: dict[int, str | None]
    """Each column of values, with the tree that it is named after, if any. Leaves may have a column each."""


def spelt(name: str) -> str:
    """As `words`, which would drop the Greek letter for water potential and split MPa in two."""
    return words(re.sub("(?i)mpa", " mpa ", re.sub("[Ψψ]", " potential ", name)))


def unit_in(text: str) -> str | None:
    """Psi also spells the letter for water potential, so it is never taken for the unit of that name."""
    named = [unit for unit, pattern in _UNITS.items() if re.search(pattern, spelt(text))]
    return named[0] if len(named) == 1 else None


def find_columns(lines: Sequence[str], trees: Sequence[str], chosen_names: Sequence[str]) -> Columns:
    """`trees` are the station's, and `chosen_names` the columns of values that the user has named."""
    rows = [
        (separator, number, [cell.strip() for cell in split_cells(line, separator)])
        for number, line in enumerate(lines[:HEADER_WITHIN_LINES], start=1)
        for separator in SEPARATORS
    ]
    dated = [row for row in rows if len(row[-1]) > 1 and _matching(row[-1], _DATE, _VAGUE_DATE)]
    if not dated:
        raise InputError(
            "no row of column names with a date was found; "
            "begin the table with a line such as 'date,tree,potential (MPa)', and give each leaf a row"
        )

    def merit(row: tuple[str, int, list[str]]) -> tuple[bool, int]:
        names = row[-1]
        return bool(_matching(names, _POTENTIAL, _VAGUE_POTENTIAL)), sum(map(bool, names))

    separator, header_line, names = max(dated, key=merit)
    date = _matching(names, _DATE, _VAGUE_DATE)[0]
    time = next((at for at in _matching(names, _TIME) if at != date), None)
    free = ["" if at in (date, time) else name for at, name in enumerate(names)]
    potentials = _chosen_columns(names, chosen_names, trees) if chosen_names else _potential_columns(free, trees)
    free = ["" if at in potentials else name for at, name in enumerate(free)]
    tree = next(iter(_matching(free, r"^region$", _TREE, _VAGUE_TREE)), None)
    return Columns(separator, header_line, names, date, time, tree, potentials)


def _matching(names: Sequence[str], *patterns: str) -> list[int]:
    """The columns that match the first pattern which any column matches."""
    for pattern in patterns:
        found = [at for at, name in enumerate(names) if re.search(pattern, spelt(name))]
        if found:
            return found
    return []


def _tree_named_by(name: str, trees: Sequence[str]) -> str | None:
    bare = " ".join(re.sub("|".join([_POTENTIAL, *_UNITS.values()]), "", spelt(name)).split())
    return next((tree for tree in trees if bare and spelt(tree) == bare), None)


def _chosen_columns(names: Sequence[str], chosen_names: Sequence[str], trees: Sequence[str]) -> dict[int, str | None]:
    folded = [name.casefold() for name in names]
    for name in chosen_names:
        if name.casefold() not in folded:
            raise InputError(f"has no column '{name}'; choose from {_listed(names)}")
    return {folded.index(name.casefold()): _tree_named_by(name, trees) for name in chosen_names}


def _potential_columns(names: Sequence[str], trees: Sequence[str]) -> dict[int, str | None]:
    by_tree = {at: _tree_named_by(name, trees) for at, name in enumerate(names)}
    allowed = ["" if by_tree[at] or re.search(_NOT_POTENTIAL, spelt(name)) else name for at, name in enumerate(names)]
    found = _matching(allowed, _POTENTIAL, _VAGUE_POTENTIAL)
    # A tree may itself be called 'tree' or 'canopy', so its name alone does not outweigh a column of potentials.
    is_by_tree = any(by_tree[at] for at in _matching(names, _POTENTIAL)) or (any(by_tree.values()) and not found)
    if is_by_tree:
        return {at: tree for at, tree in by_tree.items() if tree}
    if not found:
        raise InputError(f"no column of midday water potentials among {_listed(names)}; name it with --column NAME")
    kinds = {re.sub(r"\d+", "", spelt(names[at])) for at in found}  # 'Leaf 1' and 'Leaf 2' are of one kind.
    if len(kinds) > 1:
        choices = " or ".join(f"'{names[at]}'" for at in found)
        raise InputError(f"the water potential could be {choices}; choose with --column NAME")
    return dict.fromkeys(found)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names if name)[:300]
