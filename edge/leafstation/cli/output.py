"""What the commands that print readings and summaries share."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from leafstation.records.message import Message
from leafstation.storage.export import text_chunks
from leafstation.support.errors import InputError

format_option = click.option(
    "--format",
    "layout",
    type=click.Choice(["csv", "jsonl", "excel", "excel-comma"], case_sensitive=False),
    help="Print every field in this format. excel-comma has decimal commas.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
from_option = click.option(
    "--from", "first", metavar="WHEN", help="A date or time, such as 2026-07-15. Without a zone it is local."
)
to_option = click.option("--to", "last", metavar="WHEN", help="The last day, or a time to stop before.")


def chosen_layout(options: dict[str, Any]) -> str | None:
    if options["as_json"] and options["layout"] not in (None, "jsonl"):
        raise InputError("--json and --format each choose the output; give only one")
    layout: str | None = "jsonl" if options["as_json"] else options["layout"]
    return layout


def print_messages(messages: Iterable[Message], kind: type, layout: str) -> None:
    for chunk in text_chunks((message.to_json() for message in messages), kind, layout):
        sys.stdout.write(chunk)
        sys.stdout.flush()
