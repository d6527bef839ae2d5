"""A station's site: its config with its calibration files, or with their last good copies."""

from dataclasses import dataclass, field, replace

from leafstation.equipment.factory import cameras_class
from leafstation.settings.config import StationConfig
from leafstation.settings.site import Drawing, LocalBaseline, Site, load_site
from leafstation.settings.site_files import SiteFile, config_on_copies, copy_of_named_baseline, site_files
from leafstation.support.documents import load_json
from leafstation.support.errors import InputError


@dataclass(frozen=True)
class LoadedSite:
    site: Site | None
    """None if the settings do not even say which trees there are."""
    is_complete: bool
    """False if a file is damaged and has no good copy. Nothing may be measured then."""
    problems: dict[str, str | None] = field(default_factory=dict)
    """By the name of each file. None says that it is sound."""


def station_site(config: StationConfig) -> Site:
    """The config with its calibration files, and whatever its kind of camera brings along."""
    return cameras_class(config.camera).complete_site(load_site(config))


def _site_from_copies(config: StationConfig) -> Site:
    site = station_site(config_on_copies(config))
    settings = site.settings.with_crop(baseline=config.crop.baseline)
    return replace(site, settings=settings.model_copy(update={"station": config.station}))


def check_config_against_site(config: StationConfig) -> None:
    """Raise InputError if the config asks for what the site lacks, such as a method without its polygons."""
    if config.crop.baseline and not copy_of_named_baseline(config).exists():
        load_json(LocalBaseline, config.crop.baseline)
    if not any(file.damage() for file in site_files(config)):
        station_site(config)


def load_site_or_copies(config: StationConfig) -> LoadedSite:
    """The site as its files give it, with the last good copy in place of each one that is damaged."""
    problems: dict[str, str | None] = {}
    lost: list[SiteFile] = []
    for file in site_files(config):
        problem = file.problem()
        problems[file.path.name] = problem
        if problem is None:
            file.update_copy()
        elif file.is_needed and not file.has_good_copy:
            lost.append(file)
    try:
        site = _site_from_copies(config) if any(problems.values()) else station_site(config)
    except (InputError, OSError) as error:
        return LoadedSite(None, is_complete=False, problems=problems | {"settings": str(error)})
    trees_are_known = bool(config.regions) or all(file.kind is not Drawing for file in lost)
    return LoadedSite(site if trees_are_known else None, is_complete=not lost, problems=problems | {"settings": None})
