"""The small tables beside a set of photos: its manifest, points and boxes."""

import csv
from collections.abc import Sequence
from pathlib import Path

from leafstation.support.documents import read_table_text
from leafstation.support.errors import InputError
from leafstation_models.data.labelme import MAX_LABEL_FILE_BYTES

SEPARATORS = ",;\t"


def read_rows(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The named columns of each row, as text."""
    lines = [line for line in read_table_text(path, MAX_LABEL_FILE_BYTES).splitlines() if line.strip(SEPARATORS + " ")]
    header = lines[0] if lines else ""
    table = csv.DictReader(lines, delimiter=max(SEPARATORS, key=header.count), restval="", skipinitialspace=True)
    try:
        table.fieldnames = [name.strip().lower() for name in table.fieldnames or []]
        if not set(columns) <= set(table.fieldnames):
            raise InputError(f"{path}: its first row must name the columns {', '.join(columns)}; mend it")
        return [{column: row[column].strip() for column in columns} for row in table]
    except csv.Error as error:
        raise InputError(f"{path}: {error}; save it again as CSV") from None


def whole_numbers(path: Path, row: dict[str, str], columns: Sequence[str]) -> list[int]:
    """Pixel positions, which drawing tools may save with decimals."""
    try:
        return [round(float(row[column].replace(",", "."))) for column in columns]
    except (ValueError, OverflowError):
        raise InputError(f"{path}: a row for {row['image']} needs numbers in {', '.join(columns)}; mend it") from None
