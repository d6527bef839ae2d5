"""Fill in a template. Every value is escaped, so users' text stays text."""

import base64
from functools import cache

import jinja2

from leafstation.report.language import Language


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("leafstation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, language: Language, /, **values: object) -> str:
    """`template` is a path within the package. It can use `language`, and `say` for short."""
    return _environment().get_template(template).render(language=language, say=language.say, **values)


def embedded(jpeg: bytes) -> str:
    """An address that holds the picture itself, for a page that is saved as one file."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
