import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from pytest import approx

POINTS_PER_MM = 72 / 25.4


@pytest.mark.parametrize(("paper", "size_mm"), [("a4", (210, 297)), ("a3", (297, 420)), ("letter", (215.9, 279.4))])
def test_the_pdf_is_the_size_of_its_paper(calibrate, tmp_path, paper, size_mm):
    calibrate.ok("target", "--out", tmp_path / "board.pdf", "--paper", paper)
    page = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", (tmp_path / "board.pdf").read_bytes())
    assert [float(points) / POINTS_PER_MM for points in page.groups()] == approx(size_mm, abs=0.01)


def test_the_squares_are_as_wide_as_the_command_says(calibrate, tmp_path):
    assert "--board 4x6 --square-mm 36." in calibrate.ok("target", "--out", tmp_path / "board.png")
    sheet = cv2.imread(str(tmp_path / "board.png"), cv2.IMREAD_GRAYSCALE)
    edges_px = np.flatnonzero(np.diff(sheet[len(sheet) // 2]))
    assert set(np.diff(edges_px) * 210 / sheet.shape[1]) == {36}

    calibrate.ok("target", "--out", tmp_path / "board.svg")
    drawing = ElementTree.parse(tmp_path / "board.svg").getroot()
    assert (drawing.get("width"), drawing.get("viewBox")) == ("210mm", "0 0 210 297")
    assert [square.get("width") for square in drawing.findall("{*}rect")] == ["36"] * 18


def test_a_board_too_fine_to_see_is_refused(calibrate, tmp_path):
    assert "too small" in calibrate.error("target", "--board", "98x99", "--out", tmp_path / "board.pdf")
