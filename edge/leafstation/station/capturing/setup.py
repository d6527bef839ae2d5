"""What the station measures with: its site and its model, each taken up again when it changes or is mended."""

import sqlite3
from contextlib import suppress

from leafstation.equipment.site import load_site_or_copies
from leafstation.settings.config import Region, StationConfig
from leafstation.settings.site import Site
from leafstation.station.problems import Problems, RetryingPart
from leafstation.storage.shared_store import SharedStore
from leafstation.storage.store import Store
from leafstation.support.arrays import Array
from leafstation.vision.segmenter import OnnxSegmenter, Segmenter, shipped_model_path


class _MissingModel:
    """Lets a chain summarise the readings that say that there is no model."""

    name = ""
    threshold = 0.5

    def leaf_probability(self, pixels: Array) -> Array:
        raise RuntimeError("nothing may be measured without the model")


class Setup:
    def __init__(self, config: StationConfig, store: SharedStore, problems: Problems) -> None:
        self._config = config
        self._store = store
        self._problems = problems
        model_file = config.model.path or shipped_model_path()
        self.model = RetryingPart(model_file.name, self._open_model, problems)
        self.site = Site()
        self._site_is_complete = False
        self._load_site()

    @property
    def is_complete(self) -> bool:
        """If not, `site` and `segmenter` only serve to name the trees that cannot be measured."""
        return self._site_is_complete and self.model.opened is not None

    @property
    def segmenter(self) -> Segmenter:
        return self.model.opened or _MissingModel()

    def refresh(self) -> None:
        self.model.get()
        self._load_site()

    def _open_model(self) -> OnnxSegmenter:
        return OnnxSegmenter(self._config.model.path, provider=self._config.model.provider, frugal=True)

    def _load_site(self) -> None:
        loaded = self._problems.attempt("calibration files", lambda: load_site_or_copies(self._config))
        if loaded:
            self._problems.report_each(loaded.problems)
        self.site = loaded.site if loaded and loaded.site else self._placeholder_site()
        self._site_is_complete = bool(loaded and loaded.is_complete)

    def _placeholder_site(self) -> Site:
        """The trees keep their names, so that their subscribers hear why there is no verdict."""
        config = self._config
        regions = config.regions
        if not regions:
            with suppress(sqlite3.Error, OSError):
                names = self._store.use(Store.last_measured_trees)
                regions = [Region.model_construct(name=name, polygon=[]) for name in names]
        return Site(config.without_method().model_copy(update={"regions": regions}))
