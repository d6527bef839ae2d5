"""Compare what a release stored with what today's commands give."""

import json
import sqlite3
from contextlib import closing


def rows_of(config, query):
    with closing(sqlite3.connect(config.parent / "data/readings.sqlite3")) as db:
        return db.execute(query).fetchall()


def as_written(config, table, order):
    return [json.loads(payload) for (payload,) in rows_of(config, f"SELECT payload FROM {table} ORDER BY {order}")]


def exported(leafstation, config, *options):
    lines = leafstation.ok("export", "--config", config, "--format", "jsonl", *options).splitlines()
    return [json.loads(line) for line in lines]


def starts_with(new, old):
    """Whether `new` begins with the records of `old`. Each may have gained fields."""
    return len(new) >= len(old) and all(was.items() <= now.items() for was, now in zip(old, new, strict=False))
