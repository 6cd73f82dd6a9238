"""A real Chromium that reaches nothing beyond this machine."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

_FLAGS = [
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    """A browser to open several pages in. Skips the test where there is none."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def page_in(browser, target):
    """A file or a URL, with its own storage. A script error, dialog or outside request fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        local = ("file:", "data:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        page.goto(target.absolute().as_uri() if isinstance(target, Path) else target)
        yield page
    assert not faults


@contextmanager
def open_page(target):
    with chromium() as browser, page_in(browser, target) as page:
        yield page
