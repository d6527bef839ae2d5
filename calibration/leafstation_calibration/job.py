"""Where a calibration command takes its frames from, and where it writes its result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from leafstation.aligning.frames import Frames
from leafstation.equipment.live_cameras import live_captures
from leafstation.files.pairs import Pair
from leafstation.settings.config import Settings, StationConfig
from leafstation.settings.config_file import load_config, read_config
from leafstation.support.command_line import log_to_stderr
from leafstation.support.documents import validate
from leafstation.support.errors import InputError
from leafstation_calibration.frames import check_alike, list_pairs, read_frames


class Job:
    """Where frames come from and where the result goes."""

    def __init__(self, paths: Sequence[Path], thermal: Path | None, config: Path | None, out: Path | None) -> None:
        self.config_path = config
        self._out = out
        self.settings = validate(Settings, read_config(config), config) if config else Settings()
        self.pairs: list[Pair] = list_pairs(paths, thermal)

    @property
    def station(self) -> StationConfig:
        if not self.config_path:
            raise InputError("nothing to calibrate on; give files, or --config to use the station's cameras")
        return load_config(self.config_path)

    def out(self, name: str) -> Path:
        return output_path(self._out, self.config_path, name)

    def files(self, most: int) -> list[Frames]:
        """Read at most that many of the pairs, evenly spread over them."""
        chosen = np.unique(np.linspace(0, len(self.pairs) - 1, most).round().astype(int))
        frames = [read_frames(self.pairs[index]) for index in chosen]
        check_alike(frames)
        return frames

    @contextmanager
    def source(self) -> Iterator[Callable[[], Frames]]:
        """Yields a function that gives the first pair of files or, without files, new frames from the cameras."""
        if self.pairs:
            yield lambda: read_frames(self.pairs[0])
        else:
            with live_captures(self.station) as grab:
                log_to_stderr()  # The log says when a thermal camera is warming up.
                yield lambda: Frames.of(grab(), "the cameras")


def output_path(out: Path | None, config: Path | None, name: str) -> Path:
    if out:
        if out.suffix.lower() != ".json":
            raise InputError(f"--out: {out} must be a JSON file, such as {name}")
        return out
    if not config:
        raise InputError(f"--out: is needed without a --config; give a file such as {name}")
    return load_config(config).station.data_dir / name
