import cv2
import numpy as np
import pytest

HEADER = "image,x0,y0,x1,y1,label\n"


@pytest.fixture
def folder(tmp_path):
    """A photo whose left half is green."""
    photo = np.full((100, 200, 3), 120, np.uint8)
    photo[:, :100] = (40, 160, 40)
    cv2.imwrite(str(tmp_path / "a.png"), photo)
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        HEADER + "a.png,10,10,50,50,leaf\na.png,75,10,175,20,leaf\na.png,150,10,190,90,sky\n",
        "Label;Image;X0;Y0;X1;Y1\r\nLeaf;a.png;50;50;10;10\r\nleaf;a.png;75,0;10;175;20\r\nsky;a.png;150;10;900;90\r\n",
    ],
    ids=["plain", "from a spreadsheet"],
)
def test_each_label_gets_the_mean_share_of_its_boxes(toolkit, folder, table):
    (folder / "boxes.csv").write_text(table)
    (result,) = toolkit.json("evaluate", folder, "--model", "excess-green")
    assert result["called_leaf"] == {"leaf": 62.5, "sky": 0}
    assert "62.5" in toolkit.ok("evaluate", folder, "--model", "excess-green")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,x,y\n", "must name the columns image, x0"),
        (HEADER, "lists no box"),
        (HEADER + "a.png,1,2,three,4,leaf\n", "needs numbers"),
        (HEADER + "a.png,300,0,400,50,leaf\n", "covers none of its 200×100 pixels"),
        (HEADER + "b.png,1,2,3,4,leaf\n", "b.png"),
    ],
)
def test_a_faulty_table_is_named(toolkit, folder, table, message):
    (folder / "boxes.csv").write_text(table)
    assert message in toolkit.error("evaluate", folder)
