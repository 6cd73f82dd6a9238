"""The examples in the docs run as written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from recordings import cabwatch, write_drive, write_signal

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    drive = write_drive(folder / "drive.mp4", [(1, 1.2), (2.5, 4)], seconds=5)
    for name in ("truck1", "truck2"):
        (folder / "videos" / name).mkdir(parents=True)
        shutil.copy(drive, folder / "videos" / name)
    write_signal(folder / "eyes.csv", [(10, 12)])
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if {"sh", "python"} & dict(blocks(p)).keys()], ids=lambda p: p.name
)
def test_examples_run(page, inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    for language, text in blocks(page):
        if language == "toml":  # a first line such as "# cab.toml" names the file
            if name := re.match(r"# (\S+\.toml)\n", text):
                (tmp_path / name[1]).write_text(text)
        elif language == "sh":
            for line in re.findall(r"^cabwatch (.*)", text.replace("\\\n", " "), re.MULTILINE):
                done = cabwatch(*shlex.split(line, comments=True), cwd=tmp_path)
                assert done.returncode == 0, f"{line}\n{done.stderr}"
    if script := "\n".join(text for language, text in blocks(page) if language == "python"):
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
