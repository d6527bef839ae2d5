"""What the three commands share."""

import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from leafstation.support.errors import InputError
from leafstation.support.numbers import read_number

PATH = click.Path(path_type=Path)
config_option = click.option(
    "--config", "config_path", type=PATH, required=True, metavar="FILE", help="The station's config."
)


def printable(text: str) -> str:
    """File names may hold line breaks, terminal codes and bytes that are no text."""
    return "".join(mark if mark.isprintable() else "?" for mark in text)


def print_error(problem: object) -> None:
    click.echo(f"error: {printable(str(problem))}", err=True)


class Program(click.Group):
    """Bad input ends in one line, never a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        # numpy's own threads only get in the way of ours, and each reserves memory.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # A saved table is UTF-8 on every system.
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # A closed pipe shows only now, and click ends quietly on it.
            return result
        except BrokenPipeError:
            raise
        except InputError as error:
            print_error(error)
        except click.BadParameter as error:
            print_error(error.format_message())
            ctx.exit(2)
        except OSError as error:
            print_error(
                f"{error.filename or 'disk'}: {error.strerror or error}; check the path, its permissions and free space"
            )
        except MemoryError:
            print_error("this computer ran out of memory; close other programs, or give fewer or smaller files")
        ctx.exit(1)


class Decimal(click.ParamType):  # type: ignore[type-arg]
    """A finite number, with a decimal point or comma."""

    name = "number"

    def __init__(self, low: float = float("-inf"), high: float = float("inf")) -> None:
        self._low, self._high = low, high

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = read_number(str(value).rstrip("% "))
        if number is None:
            self.fail(f"'{value}' is not a number; write it like 31.5", param, ctx)
        if not self._low <= number <= self._high:
            self.fail(f"{number:g} is out of range; give {self._low:g} to {self._high:g}", param, ctx)
        return number


class PromptIfTerminal(click.Option):
    """A script gets the default instead of a question."""

    def prompt_for_value(self, ctx: click.Context) -> Any:
        return super().prompt_for_value(ctx) if sys.stdin.isatty() else self.get_default(ctx)


def program(function: Callable[[], None], kind: type[Program] = Program) -> click.Group:
    group: click.Group = click.group(cls=kind, context_settings={"help_option_names": ["-h", "--help"]})(function)
    return click.version_option(package_name="leafstation")(group)


def log_to_stderr(level: int = logging.INFO) -> None:
    logging.basicConfig(level=level, format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[..., None]]:
    """Yields a function that takes how much is done. It draws on standard error, and only on a terminal."""
    if not sys.stderr.isatty() or total == 1:
        yield lambda done, note="": None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        task = progress.add_task(label, total=total)
        yield lambda done, note="": progress.update(task, completed=done, description=f"{label} {note}")


def page_options(command: Any) -> Any:
    host = click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets a phone in, with a token.")
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        help="Default: the page's usual one, so that an open tab finds it again. 0 takes any free one.",
    )
    return host(port(command))
