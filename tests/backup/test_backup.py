import io
import json
import os
import pwd
import random
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from helpers.keeper import STARTER
from helpers.processes import running, wait_for
from helpers.stations import stored, write_config
from helpers.stored_days import at, reading, summary
from leafstation.backup import layout
from leafstation.backup.config_paths import with_path
from leafstation.backup.gathering import gather
from leafstation.backup.writing import backup_chunks
from leafstation.settings.choices import save_choices
from leafstation.settings.config_file import ConfigFile
from leafstation.station.folder_lock import lock_folder
from leafstation.storage.store import Store
from leafstation.support.documents import parse_toml
from leafstation.verdicts.chain import Outcome

RELEASES = Path(__file__).parents[1] / "release"
STATE = {"regions.json": "{}", "last_good/regions.json": "{}", "keeper_token": "secret", "outbox/1.json": "waiting"}
NOT_STATE = (
    "archive/00000001.zip",
    "corrupt-1a/readings.sqlite3",
    ".1a.partial",
    ".rescue/readings.sqlite3",
    "recent_rain.json",
)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def write(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def add_readings(folder, *hours):
    with closing(Store(folder, create=True)) as store:
        store.add(Outcome(readings=[reading(at(hour)) for hour in hours], summaries=[summary(0.5)]))


def make_station(folder, **changes):
    folder.mkdir(exist_ok=True)
    config = write_config(folder, **changes)
    data = ConfigFile(config).load().station.data_dir
    for name, text in {**STATE, **dict.fromkeys(NOT_STATE, "x")}.items():
        write(data / name, text)
    (data / "keeper_token").chmod(0o600)
    add_readings(data, 11, 12)
    return config


def everything_in(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def record_in(folder):
    with closing(sqlite3.connect(folder / "readings.sqlite3")) as db:
        return [db.execute("PRAGMA user_version").fetchone(), *db.iterdump()]


def repacked(path, changes=(), **contents):
    """Rewrites a backup with other members and contents, and with sound checksums."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | dict(changes)
    listed = json.loads(members["contents.json"]) | contents
    listed["files"] |= {name: {"mode": 0o644, "modified_s": 0} for name in dict(changes)}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"contents.json": json.dumps(listed)}).items():
            archive.writestr(name, content)


@pytest.fixture
def config(tmp_path):
    return make_station(tmp_path / "old")


@pytest.fixture
def back_up(leafstation, tmp_path):
    def back_up(config):
        leafstation.ok("backup", "--config", config, "--out", tmp_path / "station.backup")
        return tmp_path / "station.backup"

    return back_up


def test_a_lost_station_comes_back_where_it_was(leafstation, config, tmp_path):
    data = config.parent / "data"
    config_text = config.read_text()
    record = record_in(data)
    write(config.with_name("mqtt-password"), "hunter2")
    write(config.with_name("mqtt-key"), "")
    assert "secrets" in leafstation.ok("backup", "--config", config, "--out", tmp_path / "b")
    assert (tmp_path / "b").stat().st_mode & 0o777 == 0o600
    shutil.rmtree(config.parent)
    assert "kept" not in leafstation.ok("restore", tmp_path / "b")
    files = {name: content for name, content in everything_in(data).items() if content}
    assert files.pop("readings.sqlite3")
    assert files == {name: text.encode() for name, text in STATE.items()}
    assert (config.read_text(), record_in(data)) == (config_text, record)
    assert config.with_name("mqtt-password").read_text() == "hunter2"
    for secret in (data / "keeper_token", config.with_name("mqtt-password"), config.with_name("mqtt-key")):
        assert secret.stat().st_mode & 0o777 == 0o600


def test_a_station_set_up_on_a_phone_finds_its_secrets_in_a_new_place(leafstation, back_up, tmp_path):
    config = write(tmp_path / "old/station.toml", STARTER)
    choices = {
        "format": 1,
        "station": {"id": "new", "latitude": 38, "longitude": -1},
        "camera": dict.fromkeys(["visible", "thermal"], "simulated"),
        "notify": [{"url_file": "secrets/1a"}],
    }
    save_choices(choices, tmp_path / "old/data")
    write(tmp_path / "old/data/secrets/1a", "ntfys://host/topic").chmod(0o600)
    backup = back_up(config)
    shutil.rmtree(config.parent)
    leafstation.ok("restore", backup, "--config", tmp_path / "new/station.toml")
    (target,) = ConfigFile(tmp_path / "new/station.toml").load().notify
    assert (target.address(), target.url_file.stat().st_mode & 0o777) == ("ntfys://host/topic", 0o600)


def test_a_running_station_is_backed_up_and_its_copy_measures_on(leafstation, back_up, tmp_path):
    (tmp_path / "old").mkdir()
    config = write_config(tmp_path / "old")
    with running("leafstation", "run", "--config", config):
        before = wait_for(lambda: stored(config.parent))
        backup = back_up(config)
        assert "is running on" in leafstation.error("restore", backup)
        wait_for(lambda: len(stored(config.parent)) > len(before) + 1)
    leafstation.ok("restore", backup, "--config", tmp_path / "new/station.toml")
    restored = stored(tmp_path / "new")
    assert len(restored) >= len(before)
    assert restored == stored(config.parent)[: len(restored)]
    leafstation.ok("run", "--once", "--config", tmp_path / "new/station.toml")
    assert len(stored(tmp_path / "new")) == len(restored) + 1


def test_a_download_takes_what_is_still_in_the_log_and_keeps_the_stations_locks(leafstation, config, tmp_path):
    data = config.parent / "data"
    with closing(Store(data, create=True)) as store:
        store.add(Outcome(readings=[reading(at(13))]))
        (tmp_path / "b").write_bytes(b"".join(backup_chunks(gather(config))))
        # A reader that finds no lock takes itself for the last one, and deletes the station's log.
        look = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('SELECT * FROM days'); db.close()"
        subprocess.run([sys.executable, "-c", look, data / "readings.sqlite3"], check=True)
        assert (data / "readings.sqlite3-wal").exists()
    leafstation.ok("restore", tmp_path / "b", "--config", tmp_path / "new/station.toml")
    assert len(stored(tmp_path / "new")) == 3


@pytest.mark.parametrize("release", ["v0_1_0", "v0_2_0"])
def test_an_earlier_store_is_neither_upgraded_nor_changed(leafstation, back_up, tmp_path, release):
    old = shutil.copytree(RELEASES / release, tmp_path / "old")
    before = everything_in(old)
    leafstation.ok("restore", back_up(old / "station.toml"), "--config", tmp_path / "new/station.toml")
    assert everything_in(old) == before
    assert record_in(tmp_path / "new/data") == record_in(old / "data")


def test_what_was_there_is_kept_aside_and_the_pictures_stay(leafstation, back_up, config):
    data = config.parent / "data"
    backup = back_up(config)
    add_readings(data, 13)
    write(data / "camera_offset.json", "later")
    write(config, "[station")
    later = record_in(data)
    said = leafstation.ok("restore", backup)
    (aside,) = data.glob("before-restore-*")
    (old_config,) = config.parent.glob("station.toml.before-restore-*")
    assert str(aside) in said
    assert str(old_config) in said
    assert (record_in(aside), old_config.read_text()) == (later, "[station")
    assert (aside / "camera_offset.json").exists()
    assert not (data / "camera_offset.json").exists()
    assert len(stored(config.parent)) == 2
    assert (data / "archive/00000001.zip").exists()
    assert not [name for name in zipfile.ZipFile(back_up(config)).namelist() if "before-restore" in name]


@pytest.mark.parametrize("has_config", [False, True])
def test_on_a_new_card_the_config_follows_its_files(leafstation, back_up, tmp_path, has_config):
    model = write(tmp_path / "models/north.onnx", "model")
    authority = write(tmp_path / "ssl/ca.crt", "the system's")
    baseline = write(tmp_path / "card/mine.json", "baseline")
    write(tmp_path / "old/secrets/password", "hunter2")
    config = make_station(
        tmp_path / "old",
        station={"data_dir": tmp_path / "card"},
        model={"path": model},
        crop={"baseline": baseline},
        mqtt={"url": "mqtts://broker.example", "password_file": "secrets/password", "ca_file": authority},
    )
    write(config, "# By the north gate\n" + config.read_text())
    backup = back_up(config)
    for name in ("old", "models", "card"):
        shutil.rmtree(tmp_path / name)
    new = tmp_path / "new/north.toml"
    if has_config:
        write(new, f'[station]\ndata_dir = "{tmp_path}/disk"')
    assert "model.path is now" in leafstation.ok("restore", backup, "--config", new)
    restored = ConfigFile(new).load()
    assert restored.station.data_dir == tmp_path / ("disk" if has_config else "new/data")
    assert (restored.station.data_dir / "readings.sqlite3").exists()
    assert restored.model.path.read_text() == "model"
    assert restored.crop.baseline == restored.station.data_dir / "mine.json"
    assert restored.crop.baseline.read_text() == "baseline"
    assert restored.mqtt.password_file.read_text() == "hunter2"
    assert restored.mqtt.ca_file == authority
    assert new.read_text().startswith("# By the north gate")
    assert not any((tmp_path / name).exists() for name in ("old", "models", "card"))


@pytest.mark.parametrize(
    "text",
    [
        '# data_dir = "a"\n[station]\nid = "a"\ndata_dir = \'a\' # here\n',
        '[station]\r\nid = "a"\r\n[page]\r\nport = 1',
        'station = {id = "a"}',
        'station.id = "a"',
        "[page]",
    ],
)
def test_the_data_folder_is_set_however_the_config_is_spelt(text):
    path = Path("station.toml")
    before = parse_toml(text, path)
    after = parse_toml(with_path(text, "station.data_dir", '/mnt/año "1"', path), path)
    assert after == before | {"station": before.get("station", {}) | {"data_dir": '/mnt/año "1"'}}


def test_the_service_takes_its_password_from_systemd(config, tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(write(tmp_path / "run/mqtt-password", "hunter2").parent))
    file = io.BytesIO(b"".join(backup_chunks(gather(config))))
    assert zipfile.ZipFile(file).read("config/mqtt-password") == b"hunter2"


@as_root
def test_root_leaves_the_data_to_its_owner(leafstation, back_up, tmp_path):
    nobody = pwd.getpwnam("nobody")
    password = write(tmp_path / "old/password")
    password.chmod(0o600)
    config = make_station(tmp_path / "old", mqtt={"url": "mqtt://broker.example", "password_file": "password"})
    data = config.parent / "data"
    os.chown(data, nobody.pw_uid, nobody.pw_gid)
    (data / "link").symlink_to(password)
    os.lchown(data / "link", nobody.pw_uid, nobody.pw_gid)
    backup = back_up(config)
    shutil.rmtree(config.parent)
    assert "link: left out" in leafstation("restore", backup).stderr
    leafstation.ok("restore", backup)
    assert {path.owner() for path in (data, *data.rglob("*"))} == {"nobody"}
    assert (password.owner(), password.stat().st_gid, password.stat().st_mode & 0o777) == ("root", nobody.pw_gid, 0o640)


def test_any_damage_is_refused_with_nothing_changed_or_does_no_harm(leafstation, back_up, config, tmp_path):
    backup = back_up(config)
    whole = backup.read_bytes()
    leafstation.ok("restore", backup, "--config", tmp_path / "sound/station.toml")
    chance = random.Random(1)
    refusals = 0
    for trial in range(150):
        damaged = bytearray(whole)
        place = chance.randrange(len(whole))
        if trial % 5:
            damaged[place] ^= 1 << chance.randrange(8)
        else:
            del damaged[place:]
        backup.write_bytes(damaged)
        result = leafstation("restore", backup, "--config", tmp_path / "new/station.toml")
        if result.exit_code:
            assert "damaged" in result.stderr or "not a leafstation backup" in result.stderr
            assert not (tmp_path / "new").exists()
            refusals += 1
        else:
            assert everything_in(tmp_path / "new") == everything_in(tmp_path / "sound")
            shutil.rmtree(tmp_path / "new")
    assert refusals > 100


NEWER_STORE = b"SQLite format 3\0".ljust(63, b"\0") + b"\x63"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "no such file"),
        (lambda path: path.write_bytes(b""), "not a leafstation backup"),
        (lambda path: shutil.copy(RELEASES / "v0_2_0/data/archive/00000051.zip", path), "not a leafstation backup"),
        (lambda path: repacked(path, format=2), "newer leafstation"),
        (lambda path: repacked(path, {"data/readings.sqlite3": NEWER_STORE}), "newer leafstation"),
        (lambda path: repacked(path, {"data/readings.sqlite3": b"words"}), "damaged"),
        (lambda path: repacked(path, {"data/../../outside": b"x"}), "damaged"),
        (lambda path: repacked(path, {"config/station.toml": bytes(2_000_000)}), "damaged"),
        (lambda path: repacked(path, {f"data/{number}": b"" for number in range(10_001)}), "damaged"),
    ],
)
def test_a_file_that_cannot_be_restored_changes_nothing(leafstation, back_up, config, tmp_path, spoil, message):
    backup = back_up(config)
    spoil(backup)
    before = everything_in(tmp_path)
    assert message in leafstation.error("restore", backup)
    assert everything_in(tmp_path) == before


def test_a_restore_that_cannot_be_finished_changes_nothing(leafstation, back_up, config, tmp_path, monkeypatch):
    backup = back_up(config)
    add_readings(config.parent / "data", 13)
    write(config, config.read_text() + "\n# edited")
    other = write(tmp_path / "pyproject.toml", "[project]")
    before = everything_in(tmp_path)
    assert "is not a station's config" in leafstation.error("restore", backup, "--config", other)
    with lock_folder(config.parent / "data"):
        assert "is running on" in leafstation.error("restore", backup)
    rename = Path.rename

    def fail_at_the_last_step(source, target):
        if source.name == ".station.toml.partial":
            raise OSError(5, "Input/output error")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_at_the_last_step)
    assert "Input/output error" in leafstation.error("restore", backup)
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    assert "make room" in leafstation.error("restore", backup)
    assert everything_in(tmp_path) == before


def test_a_backup_that_cannot_be_made_leaves_the_last_one(leafstation, back_up, config, tmp_path, monkeypatch):
    command = ("backup", "--config", config, "--out")
    backup = back_up(config)
    before = everything_in(tmp_path)
    assert "not an earlier backup" in leafstation.error(*command, config)
    assert "is a folder" in leafstation.error(*command, tmp_path)
    monkeypatch.setattr("leafstation.backup.gathering.MAX_FILES", 3)
    assert "holds up to 3 files" in leafstation.error(*command, backup)
    assert everything_in(tmp_path) == before


def test_what_is_missing_or_damaged_is_named(leafstation, tmp_path):
    config = make_station(tmp_path / "old", model={"path": "gone.onnx"})
    out = config.parent / "data/monday"
    with (config.parent / "data/readings.sqlite3").open("r+b") as store:
        store.seek(4096)
        store.write(b"\xff" * 4096)
    for _ in range(2):
        said = leafstation("backup", "--config", config, "--out", out).stderr
    assert "model.path: left out" in said
    assert "readings.sqlite3: is damaged" in said
    members = zipfile.ZipFile(out).namelist()
    assert layout.STORE_MEMBER in members
    assert "data/monday" not in members
