"""Carry out the two commands that change a setting. Each returns a sentence that says what is in force afterwards."""

from leafstation.publishing.commands import SetAlerts, WellWatered
from leafstation.settings.alerts import Alerts
from leafstation.settings.config import Crop, StationConfig
from leafstation.settings.remote_changes import (
    AlertsChange,
    RemoteChanges,
    WateredDaysChange,
    alerts_in_words,
    changes_in_force,
    damage_to_changes,
    days_in_words,
    save_changes,
    stored_changes,
)
from leafstation.settings.site import Site
from leafstation.settings.site_files import config_on_copies
from leafstation.support.documents import validate
from leafstation.support.errors import InputError, suggest


def change_watered_days(command: WellWatered, config: StationConfig, site: Site) -> str:
    changes = _changes_so_far(config)
    days = command.days
    if command.first is not None:
        in_force = changes.applied_to(config).crop.well_watered
        spans = [*in_force, (command.first, command.last)]
        days = sorted(set(validate(Crop, {"well_watered": spans}, None).well_watered))
    if days == [] and config.crop.method == "idso" and not site.baseline:
        raise InputError("days: crop.method 'idso' has no other baseline here, so it needs at least one day")
    change = None if days is None else WateredDaysChange(value=days, config_said=config.crop.well_watered)
    changes = changes.model_copy(update={"well_watered": change})
    save_changes(changes, config.station.data_dir)
    return f"Well-watered days: {days_in_words(changes.applied_to(config).crop.well_watered)}."


def change_alerts(command: SetAlerts, config: StationConfig, site: Site) -> str:
    changes = _changes_so_far(config)
    for period in command.periods or []:
        for region in period.regions:
            if region not in site.region_names:
                raise InputError(f"periods: this station has no tree '{region}'; {suggest(region, site.region_names)}")
    change = None
    if not command.reset:
        in_force = changes.applied_to(config).alerts.model_dump(by_alias=True)
        change = AlertsChange(value=validate(Alerts, in_force | command.given, None), config_said=config.alerts)
    changes = changes.model_copy(update={"alerts": change})
    save_changes(changes, config.station.data_dir)
    return f"Alerts: {alerts_in_words(changes.applied_to(config).alerts)}."


def _changes_so_far(config: StationConfig) -> RemoteChanges:
    """While the file is damaged the station runs on its last good copy, so a new change builds on that."""
    return changes_in_force(config_on_copies(config) if damage_to_changes(config) else config)


def drop_lapsed_changes(config: StationConfig) -> None:
    """Otherwise a change would come back to life if the config were ever edited back to what it said before."""
    stored = stored_changes(config.station.data_dir)
    in_force = stored.without_lapsed(config)
    if in_force != stored:
        save_changes(in_force, config.station.data_dir)
