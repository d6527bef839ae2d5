"""Send today's message now, to try addresses out. It passes the outbox by, so the real one still goes."""

from collections.abc import Sequence

from leafstation.equipment.control_client import ask_status
from leafstation.equipment.site import station_site
from leafstation.notifying.answers import Answer
from leafstation.notifying.bulletin import Bulletin, News
from leafstation.notifying.picture import picture_of_today
from leafstation.notifying.sending import send
from leafstation.report.archived_picture import newest_archived
from leafstation.report.language import language_of
from leafstation.report.local_time import local_now
from leafstation.report.overview import current_trees
from leafstation.settings.config import StationConfig
from leafstation.settings.notify import Target
from leafstation.storage.store import open_store_if_any


def send_today(config: StationConfig, targets: Sequence[Target]) -> list[Answer]:
    """What each target's service answered, in their order. No answer holds any part of an address.

    The station need not be running, and the targets need not be in the config. Each may take up to
    `sending.ANSWER_WITHIN_S`. Raises InputError if the station's own files cannot be read.
    """
    folder = config.station.data_dir
    site = station_site(config)
    now = local_now(config.station)
    news = News(faults=(ask_status(folder) or {}).get("problems", {}))
    frames = newest_archived(folder, site, now)
    answers = []
    for target in targets:
        language = language_of(target.language)
        with open_store_if_any(folder) as store:
            trees = current_trees(store, site, now, language)
        bulletin = Bulletin(config.station.id, now, language, trees, news)
        answers.append(send(target, bulletin.message(picture_of_today(frames, now, language))))
    return answers
