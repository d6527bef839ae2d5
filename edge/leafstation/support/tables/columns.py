"""Find columns by their names. Each kind of table brings its own patterns."""

import re
import unicodedata
from collections.abc import Collection, Sequence


def words(text: str) -> str:
    """Lower case, without accents or punctuation, and with CamelCase taken apart."""
    text = re.sub("Â|ï»¿", "", text).replace("%", " % ")  # UTF-8 that was once read as Windows text leaves these.
    plain = "".join(mark for mark in unicodedata.normalize("NFKD", text) if not unicodedata.combining(mark))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", plain.replace("\u03bc", "u"))
    return " ".join(re.findall(r"[a-z0-9%]+", spaced.lower()))


def best_columns(
    spelt: Sequence[str], patterns: Sequence[str], unless: str | None = None, taken: Collection[int | None] = ()
) -> list[int]:
    """The columns that match the first pattern which any matches, so list the surest first.

    `spelt` holds the names as `words` gives them. Those that match `unless`, and the columns in `taken`, are left out.
    """
    free = [at for at, name in enumerate(spelt) if at not in taken and not (unless and re.search(unless, name))]
    by_pattern = ([at for at in free if re.search(pattern, spelt[at])] for pattern in patterns)
    return next(filter(None, by_pattern), [])


def columns_named(name: str, spelt: Sequence[str]) -> list[int]:
    """A user may give a column by its name, by the first words of its name, or by its number from 1."""
    exact = [at for at, own in enumerate(spelt) if own == words(name)]
    numbered = [at for at in range(len(spelt)) if name == str(at + 1)]
    return exact or numbered or [at for at, own in enumerate(spelt) if own.startswith(words(name) + " ")]
