"""The lines and cells of a text table of any size, as spreadsheets and loggers save it."""

import csv
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from leafstation.support.errors import InputError

ENCODINGS = ["utf_8", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
OPENING_BYTES = 8192
MAX_LINE_CHARACTERS = 100_000
END_CHARACTERS = 128_000
MIDDLE_SLICES = 16
SLICE_CHARACTERS = 3_000
SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")

Row = TypeVar("Row")


@contextmanager
def open_table(path: Path) -> Iterator[TextIO]:
    """A byte that is no text reads as U+FFFD, so that it spoils one row and not the file."""
    import charset_normalizer  # Here, since it costs 3 MiB and most stations read no table.

    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        raise InputError(f"{path}: a spreadsheet, not a text table; save it as CSV")
    try:
        with path.open("rb") as raw:
            opening = raw.read(OPENING_BYTES).rstrip(bytes(range(128, 256)))  # Never half a character.
        matches = charset_normalizer.from_bytes(opening, cp_isolation=ENCODINGS, threshold=1)
        # The library ranks by language, which a table of numbers lacks, so valid UTF-8 has to be put first.
        match = max(matches, key=lambda match: match.encoding == "utf_8" and match.multi_byte_usage > 0, default=None)
        if match is None:
            raise InputError(f"{path}: not a text table; save it as CSV")
        file = path.open(encoding=match.encoding, errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None
    with file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        yield file


def lines_of(file: TextIO) -> Iterator[str]:
    """An endless line comes in pieces, so that it cannot fill the memory."""
    return iter(lambda: file.readline(MAX_LINE_CHARACTERS), "")


def sample_lines(path: Path) -> list[str]:
    """A small file's lines. Of a large one, both ends and slices from all through the middle."""
    with open_table(path) as file:
        size = path.stat().st_size
        if size <= 2 * END_CHARACTERS + MIDDLE_SLICES * SLICE_CHARACTERS:
            return list(lines_of(file))
        lines = _whole_lines(file, END_CHARACTERS)
        last_start = size - END_CHARACTERS
        step = (last_start - END_CHARACTERS) // MIDDLE_SLICES
        for start in range(END_CHARACTERS, last_start - step + 1, step):
            _seek_next_line(file, start)
            lines += _whole_lines(file, SLICE_CHARACTERS)
        _seek_next_line(file, last_start)
        return [*lines, *lines_of(file)]


def _seek_next_line(file: TextIO, byte: int) -> None:
    file.seek(byte - byte % 2)  # UTF-16 characters start at even bytes.
    file.readline(MAX_LINE_CHARACTERS)


def _whole_lines(file: TextIO, characters: int) -> list[str]:
    return [f"{line}\n" for line in file.read(characters).split("\n")[:-1]]


def split_cells(line: str, separator: str) -> list[str]:
    """Each line is read alone, so that a stray quote cannot swallow the lines after it."""
    line = line.strip() if separator == " " else line.rstrip("\n")
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    return next(csv.reader([line.replace("\0", "\ufffd")], delimiter=separator, skipinitialspace=separator != "\t"))


def in_batches(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    return iter(lambda: list(itertools.islice(rows, size)), [])
