"""The review queue in Chromium."""

import csv
import io

import pytest
from browser import chromium, page_in

from cabwatch import CabwatchError
from cabwatch.fleet.review import read_decisions, write_queue

ROWS = "#events tbody tr"
HOSTILE = [
    '=HYPERLINK("x"), @a.mp4',
    "a'b/<img src=x onerror=alert(1)>.mp4",
    "</script><script>alert(2)#?%41.mp4",
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def event(kind, start_s, length_s, suppressed=False):
    times = {"start_s": start_s, "end_s": start_s + length_s, "duration_s": length_s}
    return {"kind": kind, **times, "cause": f"{kind} seen", "suppressed": suppressed}


def queue(out, events_by_name, failures=()):
    results = {
        out / name.removesuffix(".mp4"): {
            "format_version": 1,
            "source": name,
            "origin": {"review_id": f"r{name.encode().hex()}"},
            "verdict": "drowsy",
            "monitored_s": 1800,
            "unmonitored_s": 600,
            "notes": [name],
            "notable_events": events,
        }
        for name, events in events_by_name.items()
    }
    write_queue(out, results, failures, read_decisions(out))
    return out / "index.html"


FLEET = {
    "north/a.mp4": [
        event("yawn", 5, 4),
        event("sleep", 60, 4),
        event("unresponsive", 900, 60, suppressed=True),
    ],
    "north/b.mp4": [event("microsleep", 30, 1.2), event("microsleep", 90, 2.5)],
    "south/a.mp4": [event("look_away", 10, 3)],
}


def column(page, number):
    return page.locator(f"{ROWS} td:nth-child({number})").all_inner_texts()


def pressed(page):
    return page.eval_on_selector_all(
        ROWS, "rows => rows.map(r => r.querySelector('[aria-pressed=true]')?.innerText ?? '')"
    )


def press(page, row, label):
    page.locator(ROWS).nth(row).get_by_text(label, exact=True).click()


def export(page, to):
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(to)
    return list(csv.DictReader(io.StringIO(to.read_text("utf-8-sig"))))


def test_ranking_filters_and_rates(browser, tmp_path):
    with page_in(browser, queue(tmp_path, FLEET)) as page:
        assert column(page, 1) == ["sleep", "microsleep", "microsleep", "look away", "yawn"]
        assert column(page, 4)[1:3] == ["2.5 s", "1.2 s"]
        north = ["north", "2", "1.0 h", "20.0 min", "3.0 (3)", "0.0 (0)", "0.0 (0)", "1.0 (1)"]
        assert page.inner_text("#folders tbody tr").split("\t") == north
        press(page, 0, "Dismiss")
        assert "\t2.0 (2)\t" in page.inner_text("#folders tbody tr")
        for name, value, kinds in [
            ("kind", "sleep+", ["sleep", "microsleep", "microsleep"]),
            ("folder", "south", ["look away"]),
            ("status", "suppressed", ["unresponsive"]),
            ("status", "dismissed", ["sleep"]),
        ]:
            page.select_option(f"[name={name}]", value)
            assert column(page, 1) == kinds
            page.select_option(f"[name={name}]", "")
        page.fill("[name=search]", "B.mp4")
        assert column(page, 1) == ["microsleep"] * 2


def test_decisions_outlive_a_reload_a_new_analysis_and_the_browser(browser, tmp_path):
    with page_in(browser, queue(tmp_path, FLEET)) as page:
        for key in "cddjc":
            page.keyboard.press(key)
        page.reload()
        assert pressed(page) == ["Confirm", "Dismiss", "Dismiss", "", "Confirm"]

        # Times shift, a microsleep proves to be a long sleep, and the yawn is no longer found.
        again = {
            "north/a.mp4": [event("sleep", 60.1, 3.8)],
            "north/b.mp4": [event("sleep", 30, 5), event("sleep", 89.8, 3)],
        }
        queue(tmp_path, again)
        page.reload()
        assert pressed(page) == ["", "Confirm", "Dismiss"]
        rows = export(page, tmp_path / "decisions.csv")
        assert sorted((row["start_s"], row["decision"], row["still_found"]) for row in rows) == [
            ("30", "dismissed", "false"),
            ("5", "confirmed", "false"),
            ("60.1", "confirmed", "true"),
            ("89.8", "dismissed", "true"),
        ]
    saved = tmp_path / "decisions.csv"
    saved.write_text(saved.read_text().replace(",", ";").replace(".", ","))  # as a spreadsheet might
    with page_in(browser, queue(tmp_path, FLEET)) as page:
        assert pressed(page) == ["Confirm", "Dismiss", "Dismiss", "", "Confirm"]
        press(page, 0, "Confirm")
        page.reload()
        assert pressed(page)[0] == ""


def test_two_tabs_keep_each_others_work(browser, tmp_path):
    with page_in(browser, queue(tmp_path, FLEET)) as page:
        other = page.context.new_page()
        other.goto(page.url)
        press(other, 1, "Dismiss")
        press(page, 0, "Confirm")
        page.wait_for_selector("button.dismissed[aria-pressed=true]")
        page.reload()
        assert pressed(page)[:2] == ["Confirm", "Dismiss"]


def test_full_storage_is_told_and_the_export_is_whole(browser, tmp_path):
    with page_in(browser, queue(tmp_path, FLEET)) as page:
        page.evaluate("for (let n = 1 << 23; n; n >>= 1) try { localStorage[n] = 'x'.repeat(n) } catch {}")
        press(page, 0, "Confirm")
        assert page.is_visible("#unsaved")
        assert [row["kind"] for row in export(page, tmp_path / "x.csv")] == ["sleep"]


def test_names_stay_text(browser, tmp_path):
    with page_in(
        browser, queue(tmp_path, {name: [event("sleep", 1, 4)] for name in HOSTILE}, HOSTILE)
    ) as page:
        page.click("#recordings summary")
        page.wait_for_selector("#recordings tbody tr")
        assert {cell.split("\n")[0] for cell in column(page, 2)} == set(HOSTILE)
        assert page.locator("#failures li").all_inner_texts() == HOSTILE
        assert page.locator("img").count() == 0
        for key in "ccc":
            page.keyboard.press(key)
        assert {row["recording"] for row in export(page, tmp_path / "x.csv")} == {
            "'" + HOSTILE[0],
            *HOSTILE[1:],
        }


def test_ten_thousand_events_are_drawn_a_page_at_a_time(browser, tmp_path):
    fleet = {
        f"depot{n % 20}/{n}.mp4": [event("microsleep", 10 * k, 1.5) for k in range(10)] for n in range(1000)
    }
    fleet["depot7/987.mp4"][3] = event("unresponsive", 30, 7)
    with page_in(browser, queue(tmp_path, fleet)) as page:
        assert (page.inner_text("#shown"), column(page, 1)[0]) == ("1 to 25 of 10,000", "unresponsive")
        assert page.locator("*").count() < 1000
        page.click("#next")
        press(page, 0, "Confirm")
        assert (page.inner_text("#shown"), page.inner_text("#total-open")) == ("26 to 50 of 10,000", "9,999")


def test_a_damaged_decisions_file_is_refused(tmp_path):
    (tmp_path / "decisions.csv").write_text("decision,recording_id,kind,start_s,end_s\nmaybe,r1,sleep,1,5\n")
    with pytest.raises(CabwatchError, match="'maybe' is neither"):
        read_decisions(tmp_path)
