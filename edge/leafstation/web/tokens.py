"""The secrets that let a phone into a page on a network."""

import logging
import re
import secrets
from contextlib import suppress
from pathlib import Path

import click

from leafstation.support.atomic import write_atomically

log = logging.getLogger(__name__)

LOOKING_TOKEN_FILE = "page_token"
KEEPER_TOKEN_FILE = "keeper_token"
TOKEN = re.compile(r"[A-Za-z0-9_.~-]{8,200}")
"""A shorter one is what a power cut has left of a token, and could be guessed."""


def new_token() -> str:
    return secrets.token_urlsafe(12)


def kept_token(path: Path) -> str:
    """It is kept so that a bookmark outlives a restart. On a disk that refuses it, it lasts until the next."""
    with suppress(OSError, ValueError):
        token = path.read_text(encoding="utf-8-sig").strip()
        if TOKEN.fullmatch(token):
            return token
        log.warning("%s: not a usable token, so the page has a new address", path)
    token = new_token()
    with suppress(OSError):
        write_atomically(path, token.encode(), private=True)
    return token


def editor_token() -> str:
    """The same at every start, so that an open tab is let in again."""
    return kept_token(Path(click.get_app_dir("leafstation")) / "editor_token")
