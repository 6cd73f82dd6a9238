import pytest
from thermal_faces import BOXES

from cabwatch.errors import CabwatchError
from cabwatch.thermal.tables import read_boxes, read_breath

IMAGES = ["day/sober.tif", "day/later1.tif", "day/later2.tif"]


def saved(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "text",
    [
        "breath_per_mille\n0\n0.42\n1.05",
        "Minutes,Breath (‰)\n0,0\n20,0.42\n40,1.05",
        "Session 3\n\nImage;Promille\nLATER2.TIF;1,05\n;\nsober;0\nday\\later1.tif;0,42",
        "file,BAC %\nsober.tif,0\nlater1.tif,0.042\nlater2.tif,0.105",
        "image,breath_mg_l\nsober.tif,0\nlater1.tif,0.2\nlater2.tif,0.5",
        "image,reading,unit\nsober.tif,0,mg/L\nlater1.tif,0.2,\nlater2.tif,0.105,percent",
        "image,reading\nsober.tif,0 mg/L\nlater1.tif,0.2 mg/L\nlater2.tif,1.05‰",
        "image,reading\n,mg/L\nlater1.tif,0.2\nsober.tif,0\nlater2.tif,0.5",
        "Unit: mg/L\nimage,reading\nsober.tif,0\nlater1.tif,0.2\nlater2.tif,0.5",
        "image,humidity %,breath_per_mille\nsober.tif,55,0\nlater1.tif,55,0.42\nlater2.tif,56,1.05",
    ],
)
def test_breath_tables_as_people_write_them(tmp_path, text):
    assert read_breath(saved(tmp_path, text), IMAGES) == pytest.approx([0, 0.42, 1.05])


def test_a_picture_may_have_no_reading_and_the_unit_may_be_given(tmp_path):
    path = saved(tmp_path, "image,reading\nsober.tif,\nlater2.tif,0.5")
    assert read_breath(path, IMAGES, "mg/L") == [None, None, 1.05]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reading\n0\n0.4\n0.9", "state no unit"),
        ("breath %\n0\n0.43\n0.92", "9.2 per mille is outside"),
        ("per mille\n0\n-0.1\n0.9", "outside"),
        ("per mille\n0\n0.4", "2 readings for 3 pictures"),
        ("percent,unit\n0,mg/L\n0.1,mg/L\n0.2,mg/L", "two units"),
        ("reading\n0 mg/dL\n40 mg/dL\n90 mg/dL", "state no unit"),
        ("image,per mille\nother.tif,0.4", "'other.tif' is not the name"),
        ("image,per mille\nsober.tif,0\nsober.tif,0.4", "a reading already"),
        ("image,per mille\nsober.tif,0\nlater1.tif,refused", "not a number"),
        ("per mille,mg/L\n0,0\n1,1\n2,2", "one column of readings"),
    ],
)
def test_unclear_breath_tables_are_refused(tmp_path, text, cause):
    with pytest.raises(CabwatchError, match=cause):
        read_breath(saved(tmp_path, text), IMAGES)


def test_boxes_serve_every_picture_unless_it_has_its_own(tmp_path):
    text = "Image;Region;X;Y;Width;Height\n;Nose;68;58;24;22\n;forehead;60;20;40;18\nlater2;nose;70;58;24;22"
    layouts = read_boxes(saved(tmp_path, text), IMAGES)
    assert [layout["nose"].x for layout in layouts] == [79.5, 79.5, 81.5]
    assert layouts[2]["forehead"] == BOXES["forehead"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("nose,1,2,30,30", "no box for the forehead"),
        ("nose,1,2,30,30\nnose,1,2,30,30", "two nose boxes"),
        ("nose,1,2,30,\nforehead,1,40,30,30", "in pixels"),
    ],
)
def test_bad_boxes(tmp_path, rows, cause):
    with pytest.raises(CabwatchError, match=cause):
        read_boxes(saved(tmp_path, f"region,x,y,width,height\n{rows}"), IMAGES)
