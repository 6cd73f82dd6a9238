"""The base install works away from the checkout, with no PyTorch and no network."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from recordings import write_drive

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / "bin"


def offline():
    """A prefix that runs a command in a network namespace of its own, where the system allows one."""
    prefix = ["unshare", "--map-root-user", "--net"]
    return prefix if shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0 else []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_a_video(source, scripts, tmp_path):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run(scripts / "pip", "uninstall", "--quiet", "--yes", "cabwatch")
    run(scripts / "pip", "install", "--quiet", "--no-compile", package)
    assert not list(scripts.parent.glob("lib/*/site-packages/torch"))

    write_drive(tmp_path / "drive.mp4")
    run(*offline(), scripts / "cabwatch", "demo", "--out", "shown", cwd=tmp_path)
    run(*offline(), scripts / "cabwatch", "analyze", "drive.mp4", "--out", "results", cwd=tmp_path)
    verdicts = [
        json.loads(next((tmp_path / out).rglob("summary.json")).read_text())["verdict"]
        for out in ("shown", "results")
    ]
    assert verdicts == ["drowsy", "awake"]

    refused = subprocess.run(
        [scripts / "cabwatch", "train", "tracker", ".", "--out", "."],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert refused.returncode != 0 and "[train]" in refused.stderr and "Traceback" not in refused.stderr
