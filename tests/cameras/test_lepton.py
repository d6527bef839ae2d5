"""A Lepton beneath the real flirpy and OpenCV, with the failures that its users have reported."""

import base64
import json
import time

import numpy as np
import pytest
from pytest import approx

from fakes.devices import SHUTTER_RUNNING, WARM, lepton_frame, with_segments
from helpers.processes import running, wait_for
from helpers.stations import stored, where_it_is_noon, write_config
from leafstation.cameras.base import CameraError
from leafstation.cameras.lepton_telemetry import decode
from leafstation.simulation.configured import rig_calibration


def test_a_lepton_and_a_webcam_give_a_settled_fresh_pair_from_one_opening(bench, noon):
    scene = {"celsius": WARM}
    lepton = bench.lepton(lambda number: lepton_frame(scene["celsius"], number))
    worker = bench.worker()
    capture = worker.capture()
    np.testing.assert_allclose(capture.thermal.celsius, WARM, atol=0.07)
    assert np.abs(capture.photo.pixels.astype(int) - noon.capture.photo.pixels).mean() < 4
    scene["celsius"] = WARM + 5
    for _ in range(13):  # some boards drop off USB after a dozen openings
        np.testing.assert_allclose(worker.capture().thermal.celsius, WARM + 5, atol=0.07)
    assert lepton.openings == 1


def test_a_lepton_2_5_at_a_tenth_of_a_kelvin(bench):
    small = WARM[::2, ::2]
    bench.lepton(lambda number: lepton_frame(small, number, fine=False), size=(80, 63))
    np.testing.assert_allclose(bench.worker().capture().thermal.celsius, small, atol=0.12)


@pytest.mark.parametrize("counts_repeats", [True, False])
def test_a_lepton_2_5_that_sends_each_frame_thrice_outlasts_its_shutter(bench, counts_repeats):
    small = WARM[::2, ::2]
    eight_seconds = 8 * 27

    def frame(number):
        since_shutter_ms = 900 if number < eight_seconds else 9000
        raw = lepton_frame(small, number if counts_repeats else number // 3, since_shutter_ms=since_shutter_ms)
        raw[:60] = lepton_frame(small, number // 3)[:60]
        return raw

    bench.lepton(frame, size=(80, 63))
    np.testing.assert_allclose(bench.worker().capture().thermal.celsius, small, atol=0.07)


@pytest.mark.parametrize(
    "segments", [(0, 1, 3, 0), (0, 1, 1, 3), (0, 3, 2, 3)], ids=["no telemetry", "a band twice", "telemetry twice"]
)
def test_a_torn_frame_costs_neither_the_capture_nor_the_warm_up(bench, segments):
    def frame(number):
        raw = lepton_frame(WARM, number)
        return with_segments(raw, segments) if number % 5 == 0 else raw

    lepton = bench.lepton(frame)
    np.testing.assert_allclose(bench.worker().capture().thermal.celsius, WARM, atol=0.07)
    assert lepton.openings == 1


def test_warm_up_and_shutter_frames_are_dropped(bench):
    sent_s = []

    def frame(number):
        sent_s.append(time.monotonic())
        if sent_s[-1] - sent_s[0] < 2.5:
            return lepton_frame(WARM + 1, number)
        if number % 30 < 5:
            return lepton_frame(WARM + 1, number, status=SHUTTER_RUNNING)
        if number % 30 < 10:
            return lepton_frame(WARM + 1, number, since_shutter_ms=900)
        return lepton_frame(WARM, number)

    bench.lepton(frame)
    np.testing.assert_allclose(bench.worker(warm_up_s=3).capture().thermal.celsius, WARM, atol=0.07)


@pytest.mark.parametrize(
    ("frame", "size", "message"),
    [
        (lambda n: None, (160, 122), r"sends no frames.*firmware 1\.3\.0.*socket"),
        (lambda n: lepton_frame(WARM, 1), (160, 122), "frozen"),
        (lambda n: lepton_frame(WARM, n, linear=False), (160, 122), "Lepton gives raw counts"),
        (lambda n: lepton_frame(WARM, n, status=0x1030), (160, 122), "gain control"),
        (lambda n: lepton_frame(WARM, n, status=0x8030), (160, 122), "too hot or cold"),
        (lambda n: lepton_frame(WARM, n)[:120], (160, 120), r"without the telemetry.*1\.3\.0"),
        (lambda n: with_segments(lepton_frame(WARM, n), (0, 1, 3, 0)), (160, 122), "torn"),
    ],
    ids=["loose", "frozen", "counts", "gain control", "shutter locked", "old firmware", "torn"],
)
def test_what_is_not_a_temperature_is_refused_by_name(bench, frame, size, message):
    bench.lepton(frame, size=size)
    with pytest.raises(CameraError, match=message):
        bench.worker().capture()


def test_flat_frames_are_refused():
    with pytest.raises(CameraError, match="39040"):
        decode(np.zeros((1, 39040), np.uint8))


def test_a_lepton_that_stops_is_power_cycled_and_read_again(bench, tmp_path):
    stuck = tmp_path / "stuck"
    bench.lepton(lambda number: None if stuck.exists() else lepton_frame(WARM, number))
    worker = bench.worker(power_cycle_command=["rm", str(stuck)])
    worker.capture()
    stuck.touch()
    for is_still_stuck in (True, False):
        with pytest.raises(CameraError):
            worker.capture()
        assert stuck.exists() == is_still_stuck
    assert worker.capture().thermal


def test_a_real_station_resumes_when_its_cameras_come_back_under_new_numbers(bench, noon, tmp_path):
    lepton = bench.lepton(lambda number: lepton_frame(noon.capture.thermal.celsius, number))
    config = write_config(tmp_path, station=where_it_is_noon(), **bench.tables())
    with running("leafstation", "run", "--config", config):
        wait_for(lambda: stored(tmp_path))
        assert stored(tmp_path)[0]["reasons"][0] == "not_calibrated"
        (tmp_path / "data/calibration.json").write_text(rig_calibration().model_dump_json())
        wait_for(lambda: stored(tmp_path)[-1]["canopy_temp_c"])
        lepton.unplug()
        bench.webcam.unplug()
        wait_for(lambda: stored(tmp_path)[-1]["reasons"][0] == "camera_fault")
        lepton.plug_in(7)
        bench.webcam.plug_in(5)
        returned = len(stored(tmp_path))
        wait_for(lambda: len(stored(tmp_path)) > returned + 2)
    reading = stored(tmp_path)[returned + 2]
    assert reading["canopy_temp_c"] == approx(noon.truth.canopy_temp_c, abs=0.6)
    assert reading["simulated"] is False


def test_real_lepton_telemetry(data):
    def load(name):
        parts = json.loads((data / f"lepton-frames/{name}.tjsn").read_text().strip("\x02\x03\n"))
        pixels, words = (np.frombuffer(base64.b64decode(parts[key]), "<u2") for key in ("radiometric", "telemetry"))
        return np.concatenate([pixels, words, np.zeros(80, "<u2")]).reshape(122, 160)

    frame, telemetry = decode(load("agc_off"))
    assert (frame.celsius.min(), frame.celsius.max(), frame.radiometry.emissivity) == approx(
        (2.08, 65.48, 0.98), abs=0.005
    )
    assert (frame.shutter, telemetry.frame_number) == (False, 59884)
    assert decode(load("fox"))[0].celsius.max() == approx(8.86)
    with pytest.raises(CameraError, match="gain control"):
        decode(load("agc_on"))
