"""The well-watered days and alert levels, as changed on the keeper's page or by a command over MQTT.

The later edit wins. Each change remembers what the config said when it was made, and lapses once the config differs.
"""

from pathlib import Path
from typing import Literal

from leafstation.settings.alerts import Alerts
from leafstation.settings.config import Settings
from leafstation.settings.fields import Table
from leafstation.settings.watered_days import WateredDays
from leafstation.support.atomic import write_atomically
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError

CHANGES_FILE = "remote_changes.json"


class WateredDaysChange(Table):
    value: WateredDays
    config_said: WateredDays


class AlertsChange(Table):
    value: Alerts
    config_said: Alerts


class RemoteChanges(Table):
    format: Literal[1] = 1
    well_watered: WateredDaysChange | None = None
    alerts: AlertsChange | None = None

    def without_lapsed(self, config: Settings) -> "RemoteChanges":
        changes = self
        if self.well_watered and self.well_watered.config_said != config.crop.well_watered:
            changes = changes.model_copy(update={"well_watered": None})
        if self.alerts and self.alerts.config_said != config.alerts:
            changes = changes.model_copy(update={"alerts": None})
        return changes

    def applied_to(self, settings: Settings) -> Settings:
        if self.well_watered:
            settings = settings.with_crop(well_watered=self.well_watered.value)
        if self.alerts:
            settings = settings.model_copy(update={"alerts": self.alerts.value})
        return settings


NO_CHANGES = RemoteChanges.model_construct()
"""Made without pydantic's validator, which takes 1.6 MiB that most stations never need."""


def stored_changes(folder: Path | None) -> RemoteChanges:
    """All that the file holds, lapsed or not. Raises InputError if it is damaged."""
    if folder is None or not (folder / CHANGES_FILE).exists():
        return NO_CHANGES
    return load_json(RemoteChanges, folder / CHANGES_FILE)


def save_changes(changes: RemoteChanges, folder: Path) -> None:
    write_atomically(folder / CHANGES_FILE, changes.model_dump_json(by_alias=True, indent=2).encode())


def changes_in_force(config: Settings) -> RemoteChanges:
    """A damaged file counts as no change, so that it cannot stop the station. Its `SiteFile` tells of it."""
    try:
        return stored_changes(config.station.data_dir).without_lapsed(config)
    except (InputError, OSError):
        return NO_CHANGES


def days_in_words(days: WateredDays) -> str:
    return ", ".join(f"{first} to {last}" for first, last in days) or "none"


def alerts_in_words(alerts: Alerts) -> str:
    parts = [f"on above {alerts.on_above:g} and off below {alerts.off_below:g}"]
    for period in alerts.periods:
        trees = ", ".join(period.regions) or "every tree"
        parts.append(f"{period.on_above:g} and {period.off_below:g} from {period.first} to {period.last} for {trees}")
    return "; ".join(parts)


def describe_changes(config: Settings) -> list[str]:
    """A sentence for each setting that does not come from the config. `config` is as its file gives it."""
    changes = changes_in_force(config)
    until = "This overrides the config until you edit {key} there."
    lines = []
    if changes.well_watered:
        days = days_in_words(changes.well_watered.value)
        lines.append(
            f"Well-watered days were set on the page or by command: {days}. {until.format(key='crop.well_watered')}"
        )
    if changes.alerts:
        levels = alerts_in_words(changes.alerts.value)
        lines.append(f"Alert levels were set on the page or by command: {levels}. {until.format(key='[alerts]')}")
    return lines
