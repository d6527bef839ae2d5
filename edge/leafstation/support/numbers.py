"""Numbers as people type them."""

import math


def read_number(text: str) -> float | None:
    """With a decimal point or comma. None if the text is no finite number."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
