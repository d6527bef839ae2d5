"""Change the well-watered days or the alert levels, from a page or by a command. None goes back to the config's."""

from leafstation.settings.alerts import Alerts
from leafstation.settings.config import Settings, StationConfig
from leafstation.settings.remote_changes import (
    AlertsChange,
    RemoteChanges,
    WateredDaysChange,
    changes_in_force,
    save_changes,
    stored_changes,
)
from leafstation.settings.site import Site
from leafstation.settings.site_files import config_on_copies
from leafstation.settings.watered_days import WateredDays
from leafstation.support.errors import InputError, suggest


def changes_so_far(config: StationConfig) -> RemoteChanges:
    """While the file is damaged the station runs on its last good copy, so a new change builds on that."""
    try:
        return stored_changes(config.station.data_dir).without_lapsed(config)
    except (InputError, OSError):
        return changes_in_force(config_on_copies(config))


def settings_in_force(config: StationConfig) -> Settings:
    return changes_so_far(config).applied_to(config)


def set_watered_days(days: WateredDays | None, config: StationConfig, site: Site) -> None:
    if days == [] and config.crop.method == "idso" and not site.baseline:
        raise InputError("days: crop.method 'idso' has no other baseline here, so it needs at least one day")
    change = None if days is None else WateredDaysChange(value=sorted(set(days)), config_said=config.crop.well_watered)
    save_changes(changes_so_far(config).model_copy(update={"well_watered": change}), config.station.data_dir)


def set_alerts(alerts: Alerts | None, config: StationConfig, site: Site) -> None:
    """A period that already names a missing tree does not hold up other changes."""
    changes = changes_so_far(config)
    in_force = changes.applied_to(config).alerts.periods
    for period in alerts.periods if alerts else []:
        for region in period.regions:
            if region not in site.region_names and period not in in_force:
                raise InputError(f"periods: this station has no tree '{region}'; {suggest(region, site.region_names)}")
    change = AlertsChange(value=alerts, config_said=config.alerts) if alerts else None
    save_changes(changes.model_copy(update={"alerts": change}), config.station.data_dir)


def drop_lapsed_changes(config: StationConfig) -> None:
    """Otherwise a change would come back to life if the config were ever edited back to what it said before."""
    stored = stored_changes(config.station.data_dir)
    in_force = stored.without_lapsed(config)
    if in_force != stored:
        save_changes(in_force, config.station.data_dir)
