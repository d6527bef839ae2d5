"""Print the stations' replies to a command, and save their pictures."""

import json
from datetime import datetime
from pathlib import Path

import click

from leafstation.fleet.received import ReceivedReply
from leafstation.fleet.sending import Answer
from leafstation.support.atomic import write_atomically

NO_REPLY = "No reply. Check that the station is online with commands = true, and that this user may send commands."


def print_answer(station_id: str, answer: Answer, out: Path, as_json: bool) -> None:
    reply = answer.reply or ReceivedReply(id="", ok=False, text=NO_REPLY)
    picture = None
    if reply.ok and answer.picture:
        picture = out / f"{station_id}-{datetime.now():%Y%m%d-%H%M%S}.jpg"
        write_atomically(picture, answer.picture)
    if as_json:
        fields = reply.model_dump(exclude={"id"})
        click.echo(json.dumps({"station": station_id, **fields, "picture": str(picture) if picture else None}))
        return
    refused = "Refused: " if answer.reply and not reply.ok else ""
    click.echo(f"{station_id}: Saved {picture}" if picture else f"{station_id}: {refused}{reply.text}")
    for finding in reply.findings:
        click.echo(f"  {finding.mark:<5}{finding.part:<14} {finding.text}")
