"""Which recordings a run finds, and where their results go."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabwatch import CabwatchError
from cabwatch.fleet import Batch, Options


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))
    return root


def places(batch):
    return {job.recording.name: job.folder.relative_to(batch.out).as_posix() for job in batch.jobs}


def test_a_folder_keeps_its_subfolders_and_names_what_it_ignores(tmp_path):
    tree(
        tmp_path,
        "v/a/x.mp4",
        "v/b/x.MP4",
        "v/b/x.avi",
        "v/b/._x.avi",
        "v/.trash/y.mp4",
        "v/notes.txt",
        "v/z.1.ts",
    )
    batch = Batch([tmp_path / "v"], tmp_path / "out")
    assert places(batch) == {"z.1.ts": "z.1", "a/x.mp4": "a/x", "b/x.MP4": "b/x", "b/x.avi": "b/x-2"}
    assert batch.ignored == {".txt": 1}


def test_namesakes_are_told_apart_by_their_folders(tmp_path):
    tree(tmp_path, "a/x.mp4", "b/x.mp4", "b/y.mp4")
    files = [tmp_path / name for name in ("a/x.mp4", "b/x.mp4", "b/y.mp4")]
    assert set(places(Batch(files, tmp_path / "out")).values()) == {"a/x", "b/x", "y"}
    assert set(places(Batch([tmp_path / "a", tmp_path / "b"], tmp_path / "out")).values()) == {
        "a/x",
        "b/x",
        "b/y",
    }


def test_folders_of_the_same_name_stay_apart(tmp_path):
    tree(tmp_path, "a/DCIM/x.mp4", "b/DCIM/x.mp4")
    batch = Batch([tmp_path / "a/DCIM", tmp_path / "b/DCIM"], tmp_path / "out")
    assert places(batch) == {"a/DCIM/x.mp4": "a/DCIM/x", "b/DCIM/x.mp4": "b/DCIM/x"}


def test_a_file_counts_once_and_a_loop_of_links_ends(tmp_path):
    tree(tmp_path, "v/x.mp4", "elsewhere/y.mp4")
    (tmp_path / "v/loop").symlink_to(tmp_path / "v")
    (tmp_path / "v/linked").symlink_to(tmp_path / "elsewhere")
    batch = Batch([tmp_path / "v", tmp_path / "v/x.mp4", tmp_path / "v/../v"], tmp_path / "out")
    assert places(batch) == {"x.mp4": "x", "linked/y.mp4": "linked/y"}


def test_results_among_the_inputs_are_not_analysed(tmp_path):
    tree(
        tmp_path,
        "x.mp4",
        "out/x/clips/1.mp4",
        "old/x/frames.parquet",
        "old/x/overlay.mp4",
        "old/x/clips/1.mp4",
    )
    assert places(Batch([tmp_path], tmp_path / "out")) == {"x.mp4": "x"}


def test_a_trip_takes_its_files_in_counting_order(tmp_path):
    tree(tmp_path, "v/truck/part10.mp4", "v/truck/Part2.mp4", "v/truck/part1.mp4", "v/x.mp4")
    batch = Batch([tmp_path / "v"], tmp_path / "out", Options(trips=True))
    assert places(batch) == {"v/": "v", "truck/": "truck"}
    assert [path.stem for path in batch.jobs[1].recording.files] == ["part1", "Part2", "part10"]


@pytest.mark.parametrize(("name", "cause"), [("gone.mp4", "no such file"), ("", "no file in it ends in")])
def test_nothing_to_do_is_an_error(tmp_path, name, cause):
    with pytest.raises(CabwatchError, match=cause):
        Batch([tmp_path / name], tmp_path / "out")


@given(
    st.sets(
        st.tuples(
            st.sampled_from(["", "a/", "A/", "x/"]),
            st.sampled_from(["x", "X", "x-2", "..", " ", "index.html"]),
            st.sampled_from([".mp4", ".avi"]),
        ),
        min_size=1,
    )
)
def test_two_inputs_never_share_an_output(tmp_path_factory, parts):
    names = ["".join(part) for part in parts]
    root = tree(tmp_path_factory.mktemp("v"), *names)
    folders = [job.folder.resolve() for job in Batch([root / name for name in names], root / "out").jobs]
    assert len({str(folder).casefold() for folder in folders}) == len(names)
    assert all(
        root / "out" in folder.parents and folder != Path(root, "out/index.html") for folder in folders
    )
