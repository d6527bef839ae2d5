"""Read and write the small files that people edit, with errors that name the key and the cure."""

import json
import reprlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from leafstation.support.atomic import write_atomically
from leafstation.support.errors import InputError, suggest
from leafstation.support.tables.text import open_table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_DOCUMENT_BYTES = 1_000_000
UNPARSABLE_MESSAGE = "is nested too deeply, or holds an endless number; mend it or make it again"
Document = TypeVar("Document", bound=BaseModel)


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than {max_bytes // 10**6} MB; give a smaller file")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None


def read_text(path: Path, max_bytes: int = MAX_DOCUMENT_BYTES) -> str:
    try:
        return _read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_table_text(path: Path, max_bytes: int) -> str:
    with open_table(path) as file:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than {max_bytes // 10**6} MB; give a smaller file")
        return file.read()


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        advice = 'text goes in straight "quotes", decimals take a point, and paths take forward slashes'
        raise InputError(f"{path}: {error}; {advice}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: {UNPARSABLE_MESSAGE}") from None


def load_json(model: type[Document], path: Path) -> Document:
    text = read_text(path)
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not valid JSON ({error}); mend it or make it again") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: {UNPARSABLE_MESSAGE}") from None
    return validate(model, content, path)


def save_json(document: BaseModel, path: Path) -> None:
    write_atomically(path, (document.model_dump_json(indent=2) + "\n").encode())


def validate(model: type[Document], content: Any, path: Path | None, flags: Mapping[str, str] = {}) -> Document:
    """`flags` names the command-line option behind each dotted key that came from one."""
    try:
        return model.model_validate(content, context={"folder": path.parent if path else Path()})
    except ValidationError as failure:
        # A misspelt key also shows up as a missing one; the misspelling is the news.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    steps = [step for step in error["loc"] if "[" not in str(step) and not str(step).startswith("constrained-")]
    key = ".".join(str(step + 1 if isinstance(step, int) else step) for step in steps)
    if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        problem = f"unknown key; {_advise_on_key(model, error['loc'])}"
    elif error["type"] == "missing":
        problem = "is missing; add it"
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "model_type":
        problem = f"must be a table of keys, such as [{key}]" if key else "must hold a table of keys"
    else:
        problem = f"{error['msg'].replace('Input should', 'should')}, not {reprlib.repr(error['input'])[:40]}"
    flag = flags.get(".".join(key.split(".")[:2]))
    where = [flag] if flag else [str(part) for part in (path, key) if part]
    raise InputError(": ".join([*where, problem]))


def _advise_on_key(model: type[BaseModel], location: tuple[int | str, ...]) -> str:
    schema = model.model_json_schema()

    def keys_of(node: dict[str, Any]) -> dict[str, Any]:
        node = node.get("anyOf", [node])[0]
        node = node.get("items", node)
        node = schema["$defs"][node["$ref"].split("/")[-1]] if "$ref" in node else node
        return dict(node.get("properties") or {"*": node.get("additionalProperties", {})})

    known = keys_of(schema)
    wrong = str(location[-1])
    for step in location[:-1]:
        if isinstance(step, str):
            known = keys_of(known.get(step) or known["*"])
    homes = [table for table, node in keys_of(schema).items() if wrong in keys_of(node)]
    advice = suggest(wrong, known)
    return f"it belongs under [{homes[0]}]" if homes and not advice.startswith("did you") else advice
