import cv2
import h5py
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat
from skimage import data as photographs
from thermal_faces import face, flir_file, flir_jpeg

from cabwatch.errors import CabwatchError
from cabwatch.thermal import Scale, convert, read_image
from cabwatch.thermal.reading.palettes import colours

CELSIUS = face().round(2)
COUNTS = (CELSIUS * 20 + 7600).astype(np.uint16)
LEVELS = cv2.normalize(CELSIUS, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
RAMP = np.tile(np.arange(256, dtype=np.uint8), (64, 1))


def save_hdf5_mat(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            file[name] = values.T if isinstance(values, np.ndarray) else values
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def save_lzw(path, pages):
    first, *rest = map(Image.fromarray, pages)
    first.save(path, compression="tiff_lzw", save_all=True, append_images=rest)


STACK_WRITERS = {
    "plain.tif": lambda path, pages: tifffile.imwrite(path, pages, photometric="minisblack"),
    "big_endian.TIFF": lambda path, pages: tifffile.imwrite(path, pages, byteorder=">", photometric=1),
    "deflate.tif": lambda path, pages: tifffile.imwrite(path, pages, compression="zlib", photometric=1),
    "lzw.tif": save_lzw,
    "stack.npy": np.save,
    "old.mat": lambda path, pages: savemat(path, {"ir": np.dstack(pages), "planck": np.eye(3), "who": "x"}),
    "new.mat": lambda path, pages: save_hdf5_mat(path, {"ir": np.dstack(pages), "planck": np.eye(3)}),
}


@pytest.mark.parametrize("name", STACK_WRITERS)
@pytest.mark.parametrize(
    ("page", "scale"), [(CELSIUS, Scale.DEGREES), (COUNTS, Scale.COUNTS), (LEVELS, Scale.AUTO)]
)
@pytest.mark.parametrize("count", [1, 5])
def test_each_container_gives_its_pages_and_their_scale(tmp_path, name, page, scale, count):
    pages = np.array([np.roll(page, shift, axis=1) for shift in range(count)])
    STACK_WRITERS[name](tmp_path / name, pages)
    image = read_image(tmp_path / name)
    assert image.scale == scale
    np.testing.assert_array_equal(image.pages, pages)


def test_three_pages_saved_as_colour_planes_are_still_pages(tmp_path):
    pages = np.array([COUNTS, COUNTS + 1, COUNTS + 2])
    tifffile.imwrite(tmp_path / "a.tif", pages, photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").pages, pages)


@pytest.mark.parametrize(
    ("saved", "scale"),
    [
        (LEVELS, Scale.AUTO),
        (np.dstack([LEVELS] * 3), Scale.AUTO),
        (LEVELS.astype(np.uint16) * 257, Scale.AUTO),
        (COUNTS, Scale.COUNTS),
    ],
)
def test_png(tmp_path, saved, scale):
    cv2.imwrite(tmp_path / "a.png", saved)
    image = read_image(tmp_path / "a.png")
    assert image.scale == scale
    np.testing.assert_array_equal(image.pages[0], np.atleast_3d(saved)[..., 0])


@pytest.mark.parametrize(
    ("separator", "mark", "header", "values"),
    [
        ("\t", ".", "", CELSIUS),
        (",", ".", "File: IR_0042.jpg\nEmissivity: 0.96\n\n", CELSIUS),
        (";", ",", "Datei;IR_0042.jpg\n\n", CELSIUS),
        (",", ".", ",".join(map(str, range(160))) + "\n", CELSIUS),
        (",", ".", "Unit: °F\n", CELSIUS * 1.8 + 32),
        (",", ".", "", CELSIUS + 273.15),
    ],
)
def test_exported_tables(tmp_path, separator, mark, header, values):
    lines = [separator.join(f"{value:.3f}".replace(".", mark) for value in row) for row in values]
    (tmp_path / "a.CSV").write_text(header + "\r\n".join(lines), encoding="utf-8")
    image = read_image(tmp_path / "a.CSV")
    assert image.scale == Scale.DEGREES
    np.testing.assert_allclose(image.pages[0], CELSIUS, atol=0.002)


def test_a_stated_unit_turns_whole_numbers_into_degrees(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", ((CELSIUS + 273.15) * 100).round().astype(np.uint16))
    assert read_image(tmp_path / "a.tif").scale == Scale.COUNTS
    np.testing.assert_allclose(read_image(tmp_path / "a.tif", "centikelvin").pages[0], CELSIUS, atol=0.01)


@pytest.mark.parametrize("top", [1, 255])
def test_stretched_floats_are_not_degrees(tmp_path, top):
    np.save(tmp_path / "a.npy", (CELSIUS - CELSIUS.min()) / np.ptp(CELSIUS) * top)
    assert read_image(tmp_path / "a.npy").scale == Scale.AUTO


@pytest.mark.parametrize("palette", ["iron", "rainbow", "jet", "inferno", "turbo", "hot"])
def test_a_palette_is_recognised_and_undone(tmp_path, palette):
    Image.fromarray(colours(palette)[RAMP]).save(tmp_path / "a.jpg", quality=95)
    image = read_image(tmp_path / "a.jpg")
    assert image.scale == Scale.AUTO
    assert np.abs(image.pages[0].astype(int) - RAMP).mean() < 1.5


def test_black_hot_is_turned_over(tmp_path):
    cv2.imwrite(tmp_path / "a.png", 255 - LEVELS)
    np.testing.assert_array_equal(read_image(tmp_path / "a.png", palette="black-hot").pages[0], LEVELS)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_the_papers_rule_takes_green_for_the_nose_and_blue_for_the_forehead(tmp_path, name):
    drawn = colours("iron")[LEVELS]
    cv2.imwrite(tmp_path / name, drawn[..., ::-1])
    image = read_image(tmp_path / name, palette="paper")
    np.testing.assert_array_equal(image.pages_for("nose")[0], drawn[..., 1])
    np.testing.assert_array_equal(image.pages_for("forehead")[0], drawn[..., 2])


def test_an_ordinary_photograph_is_refused(tmp_path):
    Image.fromarray(photographs.astronaut()).save(tmp_path / "a.jpg")
    with pytest.raises(CabwatchError, match="no known palette"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("png", [None, "plain", "swapped"])
def test_flir_jpeg(tmp_path, order, png):
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(flir_file(CELSIUS, order, png)))
    image = read_image(tmp_path / "a.jpg")
    assert image.scale == Scale.DEGREES
    np.testing.assert_allclose(image.pages[0], CELSIUS, atol=0.01)


@pytest.mark.parametrize("name", ["car_e60", "ducks_i7", "face_ex320", "people_i60", "scene_sc640"])
def test_real_flir_files_match_the_makers_export(data, tmp_path, name):
    convert(data / f"formats/thermal/{name}.jpg", tmp_path / "a.npy")
    exported = np.loadtxt(data / f"formats/thermal/{name}.csv")
    assert np.abs(np.load(tmp_path / "a.npy") - exported).max() < 0.001


@pytest.mark.parametrize(
    ("name", "scale"), [("counts_lzw.tiff", Scale.COUNTS), ("not_radiometric.jpg", Scale.AUTO)]
)
def test_real_files_without_temperatures_are_not_passed_off_as_degrees(data, tmp_path, name, scale):
    assert read_image(data / "formats/thermal" / name).scale == scale
    with pytest.raises(CabwatchError, match="no temperatures"):
        convert(data / "formats/thermal" / name, tmp_path / "a.npy")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=400)
@given(
    png=st.sampled_from([None, "swapped"]),
    changes=st.lists(
        st.tuples(st.integers(0, 270) | st.integers(900, 1000), st.binary(min_size=1, max_size=4)), max_size=6
    ),
    length=st.integers(1, 1500) | st.just(None),
)
def test_a_corrupted_flir_file_gives_a_picture_or_a_message(scratch, png, changes, length):
    fff = bytearray(flir_file(CELSIUS[60:72, 70:86], png=png))
    for place, other in changes:
        fff[place : place + len(other)] = other
    (scratch / "a.jpg").write_bytes(flir_jpeg(bytes(fff[:length])))
    try:
        image = read_image(scratch / "a.jpg")
    except CabwatchError as error:
        assert str(error).startswith(str(scratch)) and "\n" not in str(error)
    else:
        assert image.pages.size <= 12 * 16 and not np.isinf(image.pages).any()


@pytest.mark.parametrize("name", [*STACK_WRITERS, "a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.3, 0.8])
def test_a_file_cut_short_is_named_and_nothing_else_is_printed(tmp_path, capfd, name, kept):
    path = tmp_path / name
    if name in STACK_WRITERS:
        STACK_WRITERS[name](path, np.array([COUNTS] * 5))
    else:
        png = cv2.imencode(".png", COUNTS)[1].tobytes()
        path.write_bytes(png if name == "a.png" else flir_jpeg(flir_file(CELSIUS)))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(CabwatchError, match=name):
        read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy", "a.mat", "b.mat"])
def test_a_picture_over_the_limit_is_refused(tmp_path, name):
    huge, path = np.zeros((4100, 4100), np.uint8), tmp_path / name
    writers = {
        "a.npy": np.save,
        "a.mat": lambda path, values: savemat(path, {"a": values}),
        "b.mat": lambda path, values: save_hdf5_mat(path, {"a": values}),
    }
    writers.get(name, cv2.imwrite)(path, huge)
    with pytest.raises(CabwatchError, match="4100x4100 pixels is over the limit"):
        read_image(path)


def test_other_bad_files_name_their_cause(tmp_path):
    savemat(tmp_path / "two.mat", {"sober": CELSIUS, "later": CELSIUS})
    np.save(tmp_path / "blank.npy", np.full((9, 9), np.nan))
    np.save(tmp_path / "line.npy", np.arange(9))
    np.save(tmp_path / "objects.npy", np.array([[{}, {}], [{}, {}]]), allow_pickle=True)
    (tmp_path / "notes.tif").write_text("hello")
    causes = {
        "two.mat": "several pictures",
        "blank.npy": "no measured pixel",
        "line.npy": "expected a picture",
        "objects.npy": "objects",
        "notes.tif": "not a JPEG",
        "missing.tif": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(CabwatchError, match=f"{name}: .*{cause}"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["out.npy", "out.csv", "out.TIF"])
def test_converted_files_read_back_the_same(tmp_path, name):
    (tmp_path / "a.jpg").write_bytes(flir_jpeg(flir_file(CELSIUS)))
    convert(tmp_path / "a.jpg", tmp_path / name)
    image = read_image(tmp_path / name)
    assert image.scale == Scale.DEGREES
    np.testing.assert_allclose(image.pages[0], CELSIUS, atol=0.01)


def test_convert_loses_nothing(tmp_path):
    np.save(source := tmp_path / "a.npy", np.array([CELSIUS] * 2))
    for out, cause in (("a.npy", "overwrite"), ("b.csv", "2 pages"), ("b.png", "must end in")):
        with pytest.raises(CabwatchError, match=cause):
            convert(source, tmp_path / out)
    assert list(tmp_path.iterdir()) == [source]
