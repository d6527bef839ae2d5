"""A researcher leaves with a table: from pictures and masks, or from another instrument's temperatures."""

import csv
import io

import cv2
import numpy as np
import pytest
from pytest import approx

from helpers.files import write_flir
from helpers.processes import running
from helpers.stations import write_config
from leafstation.api import Analyzer, Weather

WEATHER = ("--crop", "almond", "--air-temp", 30, "--humidity", 30)
PLACE = ("--latitude", 38, "--longitude", -1, "--timezone", "Europe/Madrid")


def rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff")), **dialect))


def test_references_that_move_from_shot_to_shot(leafstation, tmp_path):
    (tmp_path / "masks").mkdir()
    for stem, left, leaves_c in (("a", 2, 27), ("b", 20, 33)):
        celsius = np.random.default_rng(left).normal(45, 0.05, (60, 80))
        mask = np.zeros((60, 80, 3), np.uint8)
        for top, colour, surface_c in ((2, (255, 0, 0), 24), (20, (0, 0, 255), 36), (40, (255, 255, 255), leaves_c)):
            celsius[top : top + 14, left : left + 30] += surface_c - 45
            mask[top : top + 14, left : left + 30] = colour
        np.save(tmp_path / f"{stem}.npy", celsius)
        cv2.imwrite(str(tmp_path / f"masks/{stem}.png"), mask)
    names = ("--mask-colour", "blue=wet", "--mask-colour", "red=dry", "--mask-colour", "white=vine")
    arguments = ("analyze", tmp_path, "--mask", tmp_path / "masks", *names, "--method", "references")
    table = rows(leafstation.ok(*arguments, "--format", "csv"))
    assert [(row["region"], float(row["cwsi"])) for row in table] == [
        ("vine", approx(0.25, abs=0.01)),
        ("vine", approx(0.75, abs=0.01)),
    ]
    figures = [float(table[0][f"{name}_temp_c"]) for name in ("min", "median", "max")]
    assert figures == approx([26.85, 27, 27.15], abs=0.06)
    assert rows(leafstation.ok(*arguments, "--format", "excel-comma"), delimiter=";")[0]["median_temp_c"] == "27,0"

    (tmp_path / "masks/b.png").unlink()
    result = leafstation(*arguments, "--json")
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 1)
    assert "has no mask for b" in result.stderr


def test_masks_from_segment_can_be_mended_and_measured(leafstation, pair, tmp_path):
    leafstation.ok("segment", pair, "--out", tmp_path / "masks")
    (by_model,) = leafstation.json("analyze", pair)
    (by_mask,) = leafstation.json("analyze", pair, "--mask", tmp_path / "masks")
    assert by_mask["canopy_temp_c"] == approx(by_model["canopy_temp_c"], abs=0.15)
    halves = {"left": (0, 319), "right": (320, 639)}
    regions = [{"name": name, "polygon": [[a, 0], [b, 0], [b, 479], [a, 479]]} for name, (a, b) in halves.items()]
    config = ("--config", write_config(tmp_path, regions=regions))
    trees = leafstation.json("analyze", pair, "--mask", tmp_path / "masks", *config)
    assert [tree["region"] for tree in trees] == ["left", "right"]
    assert sum(tree["leaf_pixels"] for tree in trees) == approx(by_mask["leaf_pixels"], rel=0.1)
    mask = cv2.imread(str(tmp_path / "masks/tree.png"))
    mask[:, : mask.shape[1] // 2] = 0
    cv2.imwrite(str(tmp_path / "masks/tree.png"), mask)
    (mended,) = leafstation.json("analyze", pair, "--mask", tmp_path / "masks")
    assert 0 < mended["leaf_pixels"] < 0.8 * by_mask["leaf_pixels"]


def test_the_python_interface_gives_what_the_command_gives(leafstation, noon, tmp_path):
    celsius = np.nan_to_num(noon.capture.thermal.celsius, nan=31)
    path = write_flir(tmp_path / "tree.jpg", celsius, noon.capture.photo.pixels, emissivity=0.95)
    (tmp_path / "log.csv").write_text("time,T,RH\n2026-07-15 14:00,30,30\n2026-07-15 14:20,30,30\n")
    (command,) = leafstation.json("analyze", path, "--crop", "almond", "--weather", tmp_path / "log.csv")
    by_file = Analyzer("almond", weather={"source": "file", "path": tmp_path / "log.csv"}).analyze_file(path)
    by_value = Analyzer("almond").analyze_file(str(path), Weather(30, 30))
    assert command["cwsi"] is not None
    for (reading,) in (by_file, by_value):
        assert vars(reading) | {"id": command["id"]} == command
        assert not any(isinstance(value, list) for value in reading.to_dict().values())


def test_a_table_gives_the_index_that_a_frame_gives(leafstation, tmp_path):
    np.save(tmp_path / "frame.npy", np.random.default_rng(0).normal(29, 0.05, (60, 80)))
    cv2.imwrite(str(tmp_path / "mask.png"), 255 * np.tri(60, 80, dtype=np.uint8))
    frame = ("analyze", tmp_path / "frame.npy", "--mask", tmp_path / "mask.png", "--emissivity", 1)
    (expected,) = leafstation.json(*frame, *WEATHER, *PLACE, "--time", "2026-07-15T14:07")
    (tmp_path / "trial.csv").write_text(
        "Plot;Fecha;Hora;Canopy (°F);Temp (°C);HR;Viento (km/h);Lluvia\n"
        "=A1;15/07/2026;14:07;84,2;30;30;7;0\n"
        "B;15/07/2026;14:00;;30;30;7;0\n"
        "B;15/07/2026;14:30;84,2;30;30;30;0\n"
        "B;15/07/2026;15:00;84,2;;30;7;0\n"
        "B;16/07/2026;13:00;84,2;30;30;7;1,4\n"
        "B;16/07/2026;14:00;84,2;30;30;7;0\n"
    )
    result = leafstation("index", tmp_path / "trial.csv", "--crop", "almond", *PLACE)
    first, windy, airless, _, after_rain = rows(result.stdout)
    assert (first["region"], first["time"], first["source"][-12:]) == ("'=A1", expected["time"], "/trial.csv:2")
    assert float(first["cwsi"]) == approx(expected["cwsi"], abs=0.003)
    assert float(first["solar_hour"]) == approx(expected["solar_hour"], abs=0.002)
    assert [row["reasons"] for row in (windy, airless, after_rain)] == ["windy", "no_weather", "wet_leaves"]
    assert "canopy_temp from 'Canopy (°F)' in F" in result.stderr
    assert "left out 1 of its rows, damaged or without a canopy temperature: line 3" in result.stderr


def test_a_long_table_without_times_keeps_its_order(leafstation, tmp_path):
    canopy_c = [round(25 + row % 977 / 100, 2) for row in range(5500)]
    (tmp_path / "long.csv").write_text("canopy_temp_c,air_temp_c,rh\n" + "".join(f"{c},30,30\n" for c in canopy_c))
    table = rows(leafstation("index", tmp_path / "long.csv", "--crop", "almond", "--format", "excel").stdout)
    assert [float(row["canopy_temp_c"]) for row in table] == canopy_c


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [("T,RH,IRT0001", ("--crop", "almond"), "--column canopy_temp=NAME"), ("T,RH,canopy", (), "--crop")],
)
def test_what_a_table_lacks_is_named(leafstation, tmp_path, header, options, message):
    (tmp_path / "trial.csv").write_text(f"{header}\n30,30,29\n")
    assert message in leafstation("index", tmp_path / "trial.csv", *options).stderr
    column = f"canopy_temp={header.split(',')[-1]}"
    result = leafstation("index", tmp_path / "trial.csv", "--crop", "almond", "--column", column)
    assert rows(result.stdout)[0]["canopy_temp_c"] == "29.0"


def test_a_mask_that_fits_both_frames_is_asked_about(leafstation, noon, tmp_path):
    photo = noon.capture.photo
    celsius = cv2.resize(np.nan_to_num(noon.capture.thermal.celsius, nan=31), photo.size)
    cv2.imwrite(str(tmp_path / "tree.jpg"), photo.pixels)
    np.save(tmp_path / "tree.npy", celsius)
    leafstation.ok("segment", tmp_path, "--out", tmp_path / "masks")
    arguments = ("analyze", tmp_path, "--mask", tmp_path / "masks")
    assert "give --mask-on photo or --mask-on thermal" in leafstation.error(*arguments)
    (on_thermal,) = leafstation.json(*arguments, "--mask-on", "thermal")
    (on_photo,) = leafstation.json(*arguments, "--mask-on", "photo", "--aligned")
    assert on_thermal["sunlit_temp_c"] is None
    assert 0 < on_photo["leaf_pixels"] < on_thermal["leaf_pixels"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Plot,Tc-Ta,Tc,Ta,RH\n7/8/2026,1,2.2,33.2,31,30\n7/8/2026,2,-2,29,31,30\n",
        "Árbol;Humectación hoja;Tª copa (ºC);Tª aire (ºC);HR (%)\n1;0;33,2;31;30\n2;0;29;31;30\n",
        "Parzelle;Blatttemperatur;Lufttemperatur;Luftfeuchte\n1;33,2;31;30\n2;29;31;30\n",
        "Plot,IRT_body_C,TargmV_Avg,TargTempC_Avg,AirTC,RH\n1,35,0.1,33.2,31,30\n2,35,0.1,29,31,30\n",
        "Plot,Canopy temp depression,Canopy temp,Air temp,RH\n1,-2.2,33.2,31,30\n2,2,29,31,30\n",
    ],
)
def test_trial_sheets_as_researchers_head_them(leafstation, tmp_path, text):
    (tmp_path / "trial.csv").write_text(text, encoding="utf-8")
    table = rows(leafstation("index", tmp_path / "trial.csv", "--crop", "almond").stdout)
    found = [(row["region"], row["canopy_temp_c"], row["air_temp_c"]) for row in table]
    assert found == [("1", "33.2", "31.0"), ("2", "29.0", "31.0")]


def test_a_mask_drawn_on_the_enlarged_thermal_picture(leafstation, tmp_path):
    celsius = np.full((60, 80), 45.0)
    celsius[10:30, 10:30] = 27
    write_flir(tmp_path / "a.jpg", celsius, np.full((240, 320, 3), 128, np.uint8), inset=(1.5, 0, 0))
    mask = np.zeros((240, 320), np.uint8)
    mask[38:122, 38:122] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    arguments = ("analyze", tmp_path / "a.jpg", "--mask", tmp_path / "mask.png", "--mask-on", "thermal")
    (reading,) = leafstation.json(*arguments, "--emissivity", 1)
    assert (reading["canopy_temp_c"], reading["leaf_pixels"]) == (approx(27, abs=0.05), 400)
    cv2.imwrite(str(tmp_path / "mask.png"), mask[:, :200])
    assert "not the shape of the thermal frame" in leafstation.error(*arguments)


def test_a_saved_table_is_utf_8_whatever_the_locale(tmp_path):
    (tmp_path / "trial.csv").write_text("plot,canopy_temp_c,air_temp_c,humidity_pct\nÁrbol,32,30,30\n", "utf-8")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with running("leafstation", "index", tmp_path / "trial.csv", "--crop", "almond", environment=ascii_locale) as index:
        assert "Árbol".encode() in index.stdout.buffer.read()
