import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch.errors import CabwatchError
from cabwatch.tables import numbers, read_matrix, read_table

CLEAN = "time_s,ear\n0.0,0.31\n0.5,\n1.0,0.125\n1.5,0.3\n"
SEMICOLONS = CLEAN.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table [1].csv"

    def save(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        COMMAS,
        COMMAS.replace(";", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",\n", ",nan\n").replace(",", "   "),
        CLEAN.replace(",\n", ",N/A\n"),
        CLEAN.replace(",\n", "\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("ear\n", "ear\ns,[ratio]\n"),
        CLEAN.replace("time_s,ear", " Time_S , EAR "),
        CLEAN.replace("0.5,", ",\n  \n0.5,") + ",\n\n",
        '"time_s","ear"\n"0,0","0,31"\n"0,5",""\n"1,0","0,125"\n"1,5","0,3"\n',
        "\ufeff" + CLEAN,
        "sep=;\n" + COMMAS,
        "Night drive, van 7\nSaved 1,5 hours later\n" + COMMAS,
        'A 7" screen,\n\n' + CLEAN,
        "Exported by,Tracker\nRate,30\n" + CLEAN,
    ],
)
def test_tables_as_people_save_them(saved, text):
    assert read_table(saved(text)).to_dict(as_series=False) == {
        "time_s": [0, 0.5, 1, 1.5],
        "ear": [0.31, None, 0.125, 0.3],
    }


def test_text_stays_text(saved):
    table = read_table(saved('Clips\nvideo,note\na b.mp4,none\nc.mp4,"dark, wet; 1,5 h"\nd.mp4,x; y\n'))
    assert table.rows() == [("a b.mp4", "none"), ("c.mp4", "dark, wet; 1,5 h"), ("d.mp4", "x; y")]


def test_required_names_settle_the_header(saved):
    path = saved("made by,me\nvideo,label\na.mp4,awake\n")
    assert read_table(path, required=["video"]).rows() == [("a.mp4", "awake")]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;b\n1,234;1\n2,500;2\n", [1.234, 2.5]),
        ("a;b\n1.234,5;1\n2,5;2\n", [1234.5, 2.5]),
        ("a;b\n1.234;0,5\n999;0,25\n", [1234, 999]),
        ('a,b\n"1,234.5",1\n2.5,2\n', [1234.5, 2.5]),
        ('a,b\n"1,234",0.5\n999,0.25\n', [1234, 999]),
        ("a,b\n\u22121.5,1\n1e-3,2\n", [-1.5, 0.001]),
    ],
)
def test_decimal_marks_and_grouping(saved, text, values):
    assert read_table(saved(text))["a"].to_list() == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1,2\n3,4\n", "no line of column names"),
        ("a,A\n1,2\n", "two columns"),
        ('a,b\n"1,234",1\n', "decimal comma or thousands"),
        ("a,b\n0,5,0,3\n1,5,0,3\n", "more than 2 cells"),
        ("a,b\n1,2\n3,4,,5\n5,6\n", "row 2 has more than 2 cells"),
        ("a,b\n1,2\nabout 3,4\n5,6\n", "'about 3' in column 'a', data row 2"),
        ("a,b\n1,2\n1.2.3,4\n5,6\n", "'1.2.3' in column 'a', data row 2"),
        ("a,b\nabout 1,2\n3,4\n5,6\n", "'about 1' in column 'a', data row 1"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_errors_name_the_cause(saved, text, cause):
    path = saved(text)
    with pytest.raises(CabwatchError, match=cause):
        numbers(read_table(path), "a", path)


@pytest.mark.parametrize(
    "text",
    [
        "21.057\t-3.5\t30\n21.125\t22\t31\n",
        "21,057;-3,5;30;\n\n21,125;22;31;\n",
        " 21.057  -3.5 30\n 21.125  22 31\n",
        "File:,ir.jpg\nEmissivity:,0.95\n\nFrame 1,21.057,-3.5,30\n,21.125,22,31\n",
        "Width;Height\n3;2\n\n21,057;-3,5;30\n21,125;22;31\n",
    ],
)
def test_grids_as_cameras_export_them(saved, text):
    np.testing.assert_array_equal(read_matrix(saved(text)), [[21.057, -3.5, 30], [21.125, 22, 31]])


@given(st.text('ab01.,;\t" \n-e', max_size=60), st.sampled_from([read_table, read_matrix]))
def test_any_text_is_read_or_refused_clearly(saved, text, read):
    try:
        assert len(read(saved(text)).shape) == 2
    except CabwatchError as error:
        assert "table [1].csv" in str(error)
