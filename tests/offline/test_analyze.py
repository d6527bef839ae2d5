import json
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from helpers.files import centikelvin, write_flir
from helpers.stations import write_config
from leafstation.files.images import upright
from leafstation.simulation.configured import rig_calibration

WEATHER = ("--air-temp", 30, "--humidity", 30, "--crop", "almond")
UNDO_TURN = {3: 3, 6: 8, 8: 6}


@pytest.fixture
def calibration(tmp_path):
    (tmp_path / "calibration.json").write_text(rig_calibration().model_dump_json())
    return tmp_path / "calibration.json"


@pytest.fixture
def celsius(noon):
    return np.nan_to_num(noon.capture.thermal.celsius, nan=31)


def test_a_pair_aligns_by_itself_and_gives_a_table_and_pictures(leafstation, pair, calibration, noon, tmp_path):
    (calibrated,) = leafstation.json("analyze", pair, "--calibration", calibration, *WEATHER)
    (by_scene,) = leafstation.json("analyze", pair.parent, *WEATHER)
    assert by_scene["source"] == str(pair)
    assert by_scene["canopy_temp_c"] == approx(calibrated["canopy_temp_c"], abs=0.05)
    assert (by_scene["quality"], by_scene["simulated"], by_scene["time"]) == ("indicative", False, None)

    table = leafstation.ok("analyze", pair, *WEATHER, "--out", tmp_path / "out")
    assert f"{by_scene['canopy_temp_c']:.2f}" in table
    assert "indicative" in table
    assert cv2.imread(str(tmp_path / "out/tree.overlay.jpg")).shape[1] >= 1280
    np.testing.assert_allclose(Image.open(tmp_path / "out/tree.celsius.tiff"), noon.capture.thermal.celsius, atol=0.01)


def test_without_weather_there_are_temperatures_and_no_index(leafstation, pair):
    (reading,) = leafstation.json("analyze", pair)
    assert reading["canopy_temp_c"] > 25
    assert (reading["cwsi"], reading["reasons"]) == (None, ["no_weather", "no_crop"])


def flir_tools_csv(path, celsius):
    rows = [";" + ";".join(f"{value:.3f}".replace(".", ",") for value in row) for row in celsius]
    path.write_text("File:;C:\\árbol.jpg\r\n\r\nFrame 1" + "\r\n".join(rows) + "\r\n", "cp1252")


def numbered_csv(path, celsius):
    rows = [f"{number}," + ",".join(map(str, row)) for number, row in enumerate(celsius)]
    path.write_text("\n".join(["," + ",".join(map(str, range(160))), *rows]))


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (".png", lambda path, celsius: cv2.imwrite(str(path), centikelvin(celsius))),
        (".TIF", lambda path, celsius: Image.fromarray(celsius).save(path)),
        (".npy", np.save),
        (".csv", lambda path, celsius: np.savetxt(path, celsius, delimiter=",")),
        (".csv", lambda path, celsius: np.savetxt(path, celsius * 1.8 + 32, header="Units: °F", encoding="utf-8")),
        (".csv", flir_tools_csv),
        (".csv", numbered_csv),
    ],
)
def test_every_thermal_format_gives_the_same_reading(leafstation, pair, calibration, celsius, suffix, write):
    (expected,) = leafstation.json("analyze", pair, "--calibration", calibration)
    pair.with_suffix(".tiff").unlink()
    write(pair.with_suffix(suffix), celsius)
    (reading,) = leafstation.json("analyze", pair.parent, "--calibration", calibration)
    assert reading["canopy_temp_c"] == approx(expected["canopy_temp_c"], abs=0.01)


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_exif_rotation_turns_both_frames_alike(leafstation, noon, celsius, tmp_path, orientation):
    photo, stored = (upright(image, UNDO_TURN[orientation]) for image in (noon.capture.photo.pixels, celsius))
    write_flir(tmp_path / "level.jpg", celsius, noon.capture.photo.pixels, (1.16, 7, -9))
    write_flir(tmp_path / "turned.jpg", stored, photo, (1.16, 0, 0), orientation)
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(photo[..., ::-1]).save(tmp_path / "with-tiff.jpg", exif=exif, quality=95)
    cv2.imwrite(str(tmp_path / "with-tiff.tiff"), centikelvin(stored))
    level, *others = leafstation.json("analyze", tmp_path, "--out", tmp_path / "out")
    assert [other["canopy_temp_c"] for other in others] == approx([level["canopy_temp_c"]] * 2, abs=0.05)
    for stem in ("turned", "with-tiff"):
        np.testing.assert_allclose(Image.open(tmp_path / f"out/{stem}.celsius.tiff"), celsius, atol=0.02)


def test_emissivity_is_never_applied_twice(leafstation, noon, celsius, calibration, tmp_path):
    def canopy_c(*arguments):
        return leafstation.json("analyze", *arguments, "--calibration", calibration)[0]["canopy_temp_c"]

    black = write_flir(tmp_path / "black.jpg", celsius, noon.capture.photo.pixels)
    grey = write_flir(tmp_path / "grey.jpg", celsius, noon.capture.photo.pixels, emissivity=0.9, reflected_c=-10)
    true_c = canopy_c(black)
    assert canopy_c(grey, *WEATHER, "--out", tmp_path) == approx(true_c, abs=0.02)
    assert canopy_c(grey, "--emissivity", 0.9, "--reflected-temp", -10) == approx(true_c, abs=0.02)
    assert canopy_c(black, "--thermal", tmp_path / "grey.celsius.tiff", *WEATHER) == approx(true_c, abs=0.02)
    assert canopy_c(grey, "--emissivity", 1) < true_c - 3


def test_a_file_without_a_photo_still_gives_its_temperatures(leafstation, celsius, tmp_path):
    (reading,) = leafstation.json("analyze", write_flir(tmp_path / "ir.jpg", celsius), "--out", tmp_path)
    assert (reading["canopy_temp_c"], reading["reasons"][0]) == (None, "no_photo")
    np.testing.assert_allclose(Image.open(tmp_path / "ir.celsius.tiff"), celsius, atol=0.02)


def test_unrelated_frames_give_no_temperature(leafstation, pair):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(30, 20, (120, 160)), (0, 0), 3)
    cv2.imwrite(str(pair.with_suffix(".tiff")), centikelvin(noise))
    (reading,) = leafstation.json("analyze", pair)
    assert (reading["canopy_temp_c"], reading["reasons"][0]) == (None, "misaligned")


def test_each_colour_of_a_mask_is_a_plain_mean(leafstation, celsius, tmp_path):
    np.save(tmp_path / "frame.npy", celsius)
    mask = np.full((120, 160, 3), 255, np.uint8)
    mask[5:115, 5:120], mask[10:20, 130:150] = (255, 0, 0), (0, 0, 255)
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    readings = leafstation.json("analyze", tmp_path, "--mask", tmp_path / "mask.png")
    expected = {"blue": celsius[5:115, 5:120].mean(), "red": celsius[10:20, 130:150].mean()}
    assert {reading["region"]: reading["canopy_temp_c"] for reading in readings} == approx(expected, abs=0.002)


def test_a_bad_file_does_not_stop_the_batch(leafstation, pair):
    (pair.parent / "broken.jpg").write_bytes(pair.read_bytes()[:9000])
    (pair.parent / "empty").mkdir()
    result = leafstation("analyze", pair.parent / "empty", pair.parent, "--json")
    assert "empty: no pictures" in result.stderr
    assert result.exit_code == 1
    assert json.loads(result.stdout)["source"] == str(pair)
    assert "broken.jpg: the picture is truncated" in result.stderr


def test_namesakes_do_not_overwrite_each_other(leafstation, pair, tmp_path):
    shutil.copytree(pair.parent, tmp_path / "other")
    leafstation.ok("analyze", pair.parent, tmp_path / "other", "--out", tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").glob("*.jpg")} == {"tree.overlay.jpg", "tree-2.overlay.jpg"}


def huge_png(path, side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b""))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda photo, thermal: thermal.unlink(), "tree.jpg: is not radiometric"),
        (lambda photo, thermal: photo.write_bytes(b""), "tree.jpg: not a readable picture"),
        (lambda photo, thermal: photo.unlink(), "tree.jpg: No such file"),
        (lambda photo, thermal: huge_png(photo, 10_100), "tree.jpg: over 100 megapixels"),
        (lambda photo, thermal: huge_png(photo, 60_000), "tree.jpg: over 100 megapixels"),
        (
            lambda photo, thermal: cv2.imwrite(str(thermal), np.zeros((120, 160), np.uint8)),
            "tree.tiff: an 8-bit picture",
        ),
        (
            lambda photo, thermal: cv2.imwrite(str(thermal), np.full((120, 160), 7000, np.uint16)),
            "no plausible temperature",
        ),
        (
            lambda photo, thermal: cv2.imwrite(str(thermal), np.full((120, 160), 303, np.float32)),
            "no plausible temperature",
        ),
        (
            lambda photo, thermal: cv2.imwrite(str(thermal), np.full((60, 80), 30000, np.uint16)),
            "80×60, but the calibration",
        ),
    ],
)
def test_bad_files_get_one_clear_line(leafstation, pair, calibration, spoil, message):
    spoil(pair, pair.with_suffix(".tiff"))
    assert message in leafstation.error("analyze", pair, "--calibration", calibration)


def test_a_damaged_flir_file_never_crashes(leafstation, noon, celsius, tmp_path):
    whole = write_flir(tmp_path / "ir.jpg", celsius, noon.capture.photo.pixels).read_bytes()
    rng = np.random.default_rng(0)
    for number in range(20):
        (tmp_path / f"cut-{number}.jpg").write_bytes(whole[: rng.integers(len(whole) - 10)])
        bent = np.frombuffer(whole, np.uint8).copy()
        bent[rng.integers(14, 250, 4)] = rng.integers(256, size=4)
        (tmp_path / f"bent-{number}.jpg").write_bytes(bent.tobytes())
    result = leafstation("analyze", tmp_path, "--json", "--aligned")
    assert result.stderr.count("cut-") >= 20
    assert len(result.stdout.splitlines()) + len(result.stderr.splitlines()) == 41


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--air-temp", 30, "--humidity", 140), "--humidity: 140 is impossible"),
        (("--air-temp", 30, "--humidity", 0.4), "45 and not 0.45"),
        (("--air-temp", "nan", "--humidity", 40), "not a number"),
        (("--air-temp", 30), "give both"),
        (("--crop", "almnd"), "--crop: unknown crop 'almnd'; did you mean 'almond'?"),
        (("--emissivity", 98), "--emissivity: should be less than or equal to 1"),
        (("--time", "yesterday"), "--time: 'yesterday'"),
        (("--timezone", "Mars"), "--timezone: unknown time zone"),
        (("--model", __file__), "not a leaf model"),
        (("--calibration", __file__), "not valid JSON"),
    ],
)
def test_bad_options_get_one_clear_line(leafstation, pair, options, message):
    assert message in leafstation.error("analyze", pair, *options)


def test_options_override_the_config(leafstation, pair, tmp_path):
    arguments = "analyze", pair, "--config", write_config(tmp_path), "--air-temp", 30, "--humidity", 30
    (night,) = leafstation.json(*arguments, "--time", "2026-07-15T02:00+02:00", "--crop", "Olive")
    assert (night["station"], night["crop"], night["time"]) == ("north-1", "olive", "2026-07-15T00:00:00.000Z")
    assert (night["reasons"], night["simulated"]) == (["outside_solar_window"], False)


def test_an_archive_is_read_with_its_own_weather_and_alignment(leafstation, tmp_path):
    archive = Path(__file__).parents[1] / "release/v0_1_0/data/archive"
    first = sorted(archive.glob("*.zip"))[0]
    facts = json.loads(zipfile.ZipFile(first).read("capture.json"))
    reading = leafstation.json("analyze", archive, "--crop", "almond")[0]
    assert (reading["source"], reading["time"]) == (str(first), facts["time"])
    assert reading["air_temp_c"] == approx(facts["weather"]["air_temp_c"], abs=0.001)
    assert reading["alignment_error_px"] == approx(facts["alignment"]["error_px"], abs=0.01)
    assert leafstation.json("analyze", first, *WEATHER)[0]["air_temp_c"] == 30
    leafstation.ok("segment", first, "--out", tmp_path)
    (by_mask,) = leafstation.json("analyze", first, "--mask", tmp_path)
    assert by_mask["canopy_temp_c"] == approx(reading["canopy_temp_c"], abs=0.3)
