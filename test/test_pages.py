"""The HTML pages, opened from disk in a real headless Chromium."""

import json
import os
import re
import shutil
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.recordings import write_csv
from benchmarks.scenarios import PANDA
from dense_armor_ros import checkpoint
from dense_armor_ros._cli.main import main
from dense_armor_ros.datasets import Fault
from test.learners import shift

MARKUP = '<img src=x onerror="window.ran=1"></script><a href="x">{{ 7*7 }}</a>'
EVENING = datetime(2031, 5, 17, 22, tzinfo=timezone.utc)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, request):
    """Opens a file, and afterwards checks that the page raised no error and loaded nothing."""
    problems, pages = [], []

    def open_page(path="page.html", **options):
        page = browser.new_page(**{"timezone_id": "Asia/Tokyo", "locale": "en-GB"} | options)
        address = Path(path).resolve().as_uri()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message))
        page.on("request", lambda sent: sent.url != address and problems.append(sent))
        page.goto(address)
        page.wait_for_selector(".js-plotly-plot .main-svg")
        pages.append(page)
        return page

    yield open_page
    for number, page in enumerate(pages):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{request.node.name}-{number}.png", full_page=True)
        page.close()
    assert problems == []


@pytest.fixture(scope="module")
def journals(tmp_path_factory):
    """The left arm is pushed with 25 N, and both pick parts."""
    folder = tmp_path_factory.mktemp("cell")
    picks = [
        Fault("payload", start, mass, 3.0) for start, mass in ((15, 0.5), (21, 1.0), (27, 1.0))
    ]
    for name, faults in (("left", [*picks, Fault("push", 34.0, 25.0, 1.0)]), ("right", picks)):
        recording = write_csv(folder / f"{name}.csv", PANDA.arm(40.0, faults=faults))
        assert main(["replay", str(recording), "--journal", str(folder / name)]) == 0
    return folder / "right", folder / "left"


def journal(name, events, seconds_apart=60):
    Path(name).mkdir()
    with Path(name, "events.jsonl").open("w") as file:
        for index, event in enumerate(events):
            time = (EVENING + timedelta(seconds=seconds_apart * index)).isoformat()
            line = {"format": 1, "time": time, "start": index, "end": None, "message": "Said."}
            file.write(json.dumps(line | event) + "\n")
    return name


def test_the_page_of_two_arms_is_filtered_and_shows_an_incidents_force(torques, journals, opened):
    assert "page: page.html" in torques("events", *journals, "--html", "page.html").out
    page = opened()
    first, second = page.locator("#attention .card").all_inner_texts()
    assert re.search(r"(?s)^left.*touched panda_link7 .* 2\d N", first)
    assert re.search(r"(?s)^right.*Nothing needs attention.*3 parts of 0\.\d+ to \S+ kg", second)
    rows = page.locator("#list details")
    expect(rows).to_have_count(3)
    page.select_option("#kind", "contact")
    expect(rows).to_have_count(1)
    page.select_option("#arm", label="right")
    expect(rows).to_have_count(0)
    page.select_option("#arm", label="left")
    rows.locator("summary").click()
    expect(rows.locator(".annotation-text")).to_have_count(8)
    curves = rows.locator(".chart").evaluate("chart => chart.data.map(each => [each.name, each.y])")
    assert [name for name, _ in curves] == ["force", *["measured", "predicted"] * 7]
    assert max(curves[0][1]) == pytest.approx(25.0, rel=0.15)
    assert np.median(abs(np.subtract(curves[3][1], curves[4][1]))) < 0.2
    expect(rows.locator("p")).to_contain_text(re.compile(r"peaks at 2\d N"))


def test_it_fits_a_phone_and_a_sheet_of_paper(torques, journals, opened):
    torques("events", *journals, "--html", "page.html")
    page = opened(viewport={"width": 360, "height": 700})
    page.locator("#attention a").click()
    expect(page.locator("#list details[open] .main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page = opened()
    page.pdf(path=Path(os.environ.get("SCREENSHOTS", "."), "page.pdf"))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    chart, body = (page.locator(name).first.bounding_box() for name in (".main-svg", "body"))
    assert chart["width"] <= body["width"] < 700


def test_times_are_the_readers_own_and_a_zoom_narrows_the_list(torques, opened):
    torques("events", journal("arm", [{"kind": "gap", "seconds": 1}] * 11), "--html", "page.html")
    page = opened()
    expect(page.locator("#list time").first).to_have_text("18 May 2031, 07:00:00 GMT+9")
    expect(page.locator("#timeline .xtitle")).to_have_text("Time in Asia/Tokyo")
    box = page.locator("#timeline .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 0.55 * box["width"], box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.99 * box["width"], box["y"] + 5, steps=3)
    page.mouse.up()
    expect(page.locator("#list time").first).to_have_text("18 May 2031, 07:06:00 GMT+9")


def test_users_text_stays_text(torques, opened):
    event = {"kind": "<b>new</b>", "message": MARKUP}
    folders = journal("<b onclick=x>&amp;", [event]), journal("other", [])
    torques("events", *folders, "--html", "page.html")
    page = opened()
    expect(page.locator("#attention li")).to_contain_text(MARKUP)
    expect(page.locator("#list .message")).to_have_text(MARKUP)
    expect(page.locator("#timeline .ytick").first).to_have_text(folders[0])
    expect(page.locator("#timeline .legendtext")).to_have_text("<b>new</b>")
    assert page.locator("main img, main b, main a[href=x]").count() == 0


def test_a_long_journal_is_cut_to_its_hardest_contacts_and_says_so(torques, opened):
    events = [
        {"kind": "contact", "force": n % 1000, "message": f"With {n % 1000} N."}
        for n in range(2500)
    ]
    torques("events", journal("arm", events), "--html", "page.html")
    page = opened()
    expect(page.locator("#attention")).to_contain_text("With 999 N. This was the hardest of 2,500")
    expect(page.locator("#left-out")).to_contain_text("500 of 2,500 events")
    page.click("#later")
    expect(page.locator("#shown")).to_have_text("101 to 200 of 2000")


def test_a_bump_as_a_part_is_set_down_is_no_incident_but_an_earlier_touch_is(torques, opened):
    touches = [{"kind": "contact", "start": 0, "end": 0.2, "force": force} for force in (9, 30)]
    ready = {"kind": "ready", "ready": True}
    load = {"kind": "load", "mass": 0.0, "before": 1.0, "part": 0.0}
    events = [touches[0] | {"message": "Pushed."}, ready, touches[1], load]
    torques("events", journal("arm", events, seconds_apart=0.5), "--html", "page.html")
    page = opened()
    expect(page.locator("#attention li")).to_contain_text("Pushed. 18 May")
    expect(page.locator("#attention")).to_contain_text("placing touched with up to 30 N")
    expect(page.locator("#left-out")).to_contain_text("lifted or let go: 1.")


def test_a_lasting_fault_comes_first_and_a_model_that_is_ready_again_is_none(torques, opened):
    unready = {"kind": "ready", "ready": False, "message": "Not ready."}
    worn = {"kind": "wear", "joint": "a", "quantity": "ripple", "message": "Worn."}
    folders = [
        journal("a", [unready, {"kind": "ready", "ready": True}]),
        journal("b", [{"kind": "contact", "message": "Touched."}, worn, unready]),
    ]
    torques("events", *folders, "--html", "page.html")
    first, second = opened().locator("#attention .card").all_inner_texts()
    assert re.search(r"(?s)^b.*Not ready.*Worn.*Touched", first)
    assert "Nothing needs attention" in second


def test_a_released_journal_and_a_damaged_clip_still_give_a_page(torques, opened, real):
    released = Path(os.environ["RECORDINGS"]).with_name("released") / "journal-format-1"
    if not released.exists():
        pytest.skip("the released samples are not beside the recordings")
    shutil.copytree(released, "arm")
    Path("arm/clips/00000003-dropped.csv").write_text("time,a/effort\n1,broken\n")
    torques("events", "arm", "--html", "page.html")
    page = opened()
    expect(page.locator("#left-out")).to_contain_text("could not be read: 1")
    page.select_option("#kind", "contact")
    page.locator("#list summary").click()
    expect(page.locator("#list .annotation-text")).to_have_count(7)


def test_a_page_replaces_only_a_page(torques):
    folder = journal("arm", [])
    for _ in range(2):
        assert torques.json("events", folder, "--html", "page.html")["events"] == []
    Path("mine.html").write_text("<html>")
    assert "would overwrite" in torques.error("events", folder, "--html", "mine.html")


def test_the_page_of_models_starts_with_the_joint_that_stands_out(torques, trained, opened):
    files = ["cell 1.npz", "<b>cell 2.npz", "cell 3.npz"]
    for file, change in zip(files, (0.0, 0.5, 0.01), strict=True):
        shift(learner := trained(), "coulomb", change * np.eye(7)[2])
        checkpoint.save(learner, file)
    torques("report", *files, "--html", "page.html")
    page = opened()
    expect(page.locator("#attention")).to_contain_text(re.compile("joint3 stands out.*'<b>cell 2'"))
    expect(page.locator(".joint h3").first).to_have_text("panda_joint3")
    expect(page.locator(".js-plotly-plot")).to_have_count(4 * 7)
    first, second, _ = page.locator(".coulomb").first.evaluate("chart => chart.data[0].y")
    assert second - first == pytest.approx(0.5, abs=0.05)
    torques("report", files[0], "--html", "page.html")
    expect(opened().locator("#attention")).to_contain_text("No joint stands out")
