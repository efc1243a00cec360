"""The HTML pages, opened from disk in a real headless Chromium."""

import os
import re
import shutil
import time
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.recordings import write_csv
from benchmarks.scenarios import PANDA
from dense_armor_ros import checkpoint
from dense_armor_ros._cli.main import main
from dense_armor_ros.datasets import Fault, SyntheticArm
from test.journals import EVENING, journal
from test.learners import shift
from test.messages import JOINTS, clean
from test.test_check import write
from test.test_gears import with_ripple

MARKUP = '<img src=x onerror="window.ran=1"></script><a href="x">{{ 7*7 }}</a>'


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
        page.wait_for_selector(".js-plotly-plot .main-svg, [hidden] #timeline", state="attached")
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


def test_the_page_of_two_arms_is_filtered_and_shows_an_incidents_force(torques, journals, opened):
    assert "page: page.html" in torques("events", *journals, "--html", "page.html").out
    page = opened()
    first, second = page.locator("#attention .card").all_inner_texts()
    assert re.search(r"(?s)^left.*touched panda_link7 .* 2\d N", first)
    assert re.search(r"(?s)^right.*Nothing needs attention.*3 parts of 0\.\d+ to \S+ kg", second)
    rows = page.locator("#list details")
    assert "drops cannot be told" in second
    expect(rows).to_have_count(1)
    page.get_by_label("Contact").uncheck()
    expect(rows).to_have_count(0)
    expect(page.locator("#timeline .scatterlayer .point")).to_have_count(0)
    page.get_by_label("Contact").check()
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


@pytest.mark.parametrize("width", [360, 390])
def test_a_finger_scrolls_over_the_chart_on_a_phone(torques, journals, opened, width):
    torques("events", *journals, "--html", "page.html")
    page = opened(viewport={"width": width, "height": 700}, has_touch=True, is_mobile=True)
    page.locator("#attention a").tap()
    expect(page.locator("#list details[open] .main-svg").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator("#timeline").evaluate("chart => chart.scrollIntoView()")
    totals, scrolled = page.inner_text("#totals"), page.evaluate("scrollY")
    screen = page.context.new_cdp_session(page)
    for kind, y in (("Start", 120), *(("Move", y) for y in range(110, 10, -10)), ("End", None)):
        points = [{"x": 300 - y / 4, "y": y}] if y else []
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert page.evaluate("scrollY") > scrolled + 30
    assert page.inner_text("#totals") == totals
    expect(page.locator(".modebar")).to_have_count(0)


def test_all_incidents_are_printed_at_the_width_of_the_paper(torques, opened):
    torques("events", journal("arm", [{"kind": "dropped"}] * 150), "--html", "page.html")
    page = opened()
    page.pdf(path=Path(os.environ.get("SCREENSHOTS", "."), "shift.pdf"))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#list details")).to_have_count(150)
    assert page.locator(".main-svg").first.bounding_box()["width"] < 700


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
    expect(page.locator("#list time").first).to_have_text("18 May 2031, 07:07:00 GMT+9")
    page.fill("#to", "2031-05-18T07:08:30")
    expect(page.locator("#totals")).to_contain_text(re.compile(r"to 18 May 2031, 07:08:30.*: 2\."))


def test_time_runs_on_in_the_night_when_the_clocks_go_back(torques, opened):
    start = datetime(2031, 10, 26, 0, 30, tzinfo=timezone.utc)
    torques("events", journal("arm", [{"kind": "gap"}] * 2, 3600, start), "--html", "page.html")
    page = opened(timezone_id="Europe/Berlin")
    expect(page.locator("#list time")).to_contain_text(["02:30:00 CEST", "02:30:00 CET"])
    first, second = page.locator("#timeline").evaluate("chart => chart.data[0].x")
    assert second - first == pytest.approx(3.6e6, rel=0.05)


def test_long_names_keep_the_part_that_differs(torques, opened):
    folders = [journal(f"cell-{number}-palletizer-left", [{"kind": "gap"}]) for number in (1, 2)]
    torques("events", *folders, "--html", "page.html")
    expect(opened().locator("#timeline .ytick")).to_contain_text(["1", "2"])


def test_users_text_stays_text(torques, opened):
    event = {"kind": "<b>new</b>", "message": MARKUP}
    folders = journal("<b onclick=x>&amp;", [event]), journal("other", [])
    torques("events", *folders, "--html", "page.html")
    page = opened()
    expect(page.locator("#attention li")).to_contain_text(MARKUP)
    expect(page.locator("#list .message")).to_have_text(MARKUP)
    expect(page.locator("#timeline .ytick").first).to_contain_text("<b on")
    expect(page.locator("#legend label")).to_have_text("<b>new</b>")
    assert page.locator("main img, main b, main a[href=x]").count() == 0


def test_a_long_journal_is_cut_to_its_hardest_contacts_and_says_so(torques, opened):
    events = [
        {"kind": "contact", "force": n % 1000, "message": f"With {n % 1000} N."}
        for n in range(2500)
    ]
    torques("events", journal("arm", events), "--html", "page.html")
    page = opened()
    expect(page.locator("#attention")).to_contain_text("With 999 N. This was the hardest of 2,500")
    expect(page.locator("#left-out")).to_contain_text("500 of 2,500 incidents")
    page.click("#later")
    expect(page.locator("#shown")).to_contain_text("101 to 200 of 2,000.")
    page.fill("#to", "2031-05-18T07:59:30")  # the first hour has only gentle ones
    expect(page.locator("#totals")).to_contain_text("Contact: 60.")
    expect(page.locator("#shown")).to_contain_text("60 are not listed here")


def test_an_arm_is_green_only_if_it_was_watched(torques, opened):
    ready = [{"kind": "ready", "ready": True}]
    long_ago = EVENING.replace(year=2020)
    folders = [
        journal("cell-1-palletizer-left", ready),
        journal("cell-2-palletizer-left", ready, start=long_ago, state="running"),
        journal("empty", [], state=None),
    ]
    torques("events", *folders, "--html", "page.html")
    page = opened()
    expect(page.locator(".card.clear h3")).to_have_text(folders[:1])
    expect(page.locator(".card.unwatched")).to_contain_text(["not watched now", "Nothing was rec"])
    torques("events", "empty", "--html", "page.html")
    expect(opened().locator("#timeline")).to_be_hidden()


def test_a_live_node_leads_to_both_pages(ros, trained, torques, opened, tmp_path):
    checkpoint.save(trained(), "arm.npz")
    files = {"checkpoint": tmp_path / "arm.npz", "journal": tmp_path / "journal"}
    learner = ros.learner(files | {"checkpoint_history": 3, "arm_name": "press"})
    readings = list(PANDA.arm(27.0, faults=[Fault("push", 24.0, 25.0, 0.5)]).readings())[1000:]
    start = time.time() - 130
    learner.send(each._replace(stamp=start + each.stamp) for each in clean(readings))
    assert learner.trigger("save").success
    assert learner.process.stop() == 0
    torques("events", "journal", "--html", "page.html")
    card = opened().locator(".card.concern")
    expect(card).to_contain_text(
        re.compile("was stopped.*Collision or push.*Look at its clip", re.S)
    )
    (copy,) = Path().glob("arm?*.npz")
    assert torques.json("report", copy, "--html", "page.html")["arm"] == "press"
    expect(opened().locator("#figures")).to_contain_text("The payload at panda_hand_tcp is")


def test_a_lasting_fault_comes_first_and_a_model_that_is_ready_again_is_none(torques, opened):
    unready = {"kind": "ready", "ready": False, "message": "Not ready."}
    worn = {"kind": "wear", "joint": "a", "quantity": "ripple", "message": "Worn."}
    folders = [
        journal("a", [unready, {"kind": "ready", "ready": True}]),
        journal("b", [{"kind": "contact", "message": "Touched."}, worn, unready]),
    ]
    torques("events", *folders, "--html", "page.html")
    first, second = opened().locator("#attention .card").all_inner_texts()
    assert re.search(r"(?s)^b.*Not ready.*Worn.*Listen to the joint.*Touched", first)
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
    page.locator("#list summary", has_text="Collision").click()
    expect(page.locator("#list .annotation-text")).to_have_count(7)
    shutil.rmtree("arm/clips")
    torques("events", "arm", "--html", "page.html")
    page = opened()
    page.locator("#list summary").last.click()
    expect(page.locator("#list details[open]")).to_contain_text("Its clip has been deleted")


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
    expect(page.locator(".joint.concern")).to_have_count(1)
    colours = "chart => chart.data[0].marker.color"
    friction, offset = (
        page.locator(name).first.evaluate(colours) for name in (".coulomb", ".offset")
    )
    assert (len(set(friction)), len(set(offset))) == (2, 1)
    page.pdf(path=Path(os.environ.get("SCREENSHOTS", "."), "models.pdf"))
    torques("report", files[0], "--html", "page.html")
    expect(opened().locator("#attention")).to_contain_text("No joint stands out")


def test_a_filter_never_turns_a_card_green_and_a_zoom_counts_its_parts(torques, opened):
    pick = {"kind": "load", "mass": 1.0, "before": 0.0, "part": 1.0}
    folder = journal("arm", [{"kind": "dropped", "message": "It fell."}, *[pick] * 10])
    torques("events", folder, "--kind", "wear", "--html", "page.html")
    expect(opened().locator(".card.concern")).to_contain_text("It fell.")
    torques("events", folder, "--html", "page.html")
    page = opened()
    expect(page.locator("#totals")).to_contain_text("Parts picked: 10.")
    page.fill("#to", "2031-05-18T07:04:30")
    expect(page.locator("#totals")).to_contain_text("Parts picked: 4.")


def test_the_card_has_the_true_peak_of_a_contact_that_turned_out_to_be_a_part(torques, opened):
    touches = [
        {"kind": "contact", "force": force, "message": "It turned out that the load had changed."}
        for force in (60, 112, 58)
    ]
    pick = {"kind": "load", "mass": 1.0, "before": 0.0, "part": 1.0}
    torques("events", journal("arm", [*touches, pick]), "--html", "page.html")
    expect(opened().locator(".card")).to_contain_text(re.compile("112 N.*cannot be told", re.S))


def test_a_model_of_a_wrong_set_up_is_not_green(torques, saved, opened):
    torques("report", saved("arm", findings=["effort looks negated"]), "--html", "page.html")
    expect(opened().locator("#attention .concern")).to_contain_text("effort looks negated")


def test_a_checkpoint_without_signatures_says_that_its_ripple_was_not_measured(
    torques, opened, real
):
    released = Path(os.environ["RECORDINGS"]).with_name("released") / "format-3-panda-rls.npz"
    if not released.exists():
        pytest.skip("the released samples are not beside the recordings")
    torques("report", released, "--html", "page.html")
    page = opened()
    expect(page.get_by_text("Its ripple was not measured.")).to_have_count(7)
    expect(page.locator(".spectrum")).to_have_count(0)


def test_a_replayed_history_has_its_own_dates_and_its_worst_fault_first(torques, opened):
    """From the second day on, the second joint has five times the ripple."""
    readings = list(SyntheticArm("panda", 10.0, 100.0, 12).readings())[:10000]
    readings = with_ripple(readings, lambda time: 0.2 if time < 50.0 else 1.0)
    files = ["first.npz", "second.npz"]
    for day, file in enumerate(files):
        start = 1.9e9 + 86400.0 * day
        own = readings[5000 * day :][:5000]
        recording = write(JOINTS, [each._replace(time=start + each.time) for each in own])
        torques("replay", recording, "--save", file, *["--load", files[0]] * day)
    shift(learner := checkpoint.load(files[1]), "coulomb", 0.2 * np.eye(7)[0])
    checkpoint.save(learner, files[1])
    torques("report", *files, "--html", "page.html")
    page = opened()
    expect(page.locator("#attention p")).to_contain_text(
        [re.compile("joint2.*ripple.*rose on 2030-03-18"), re.compile("joint1.*friction")]
    )
    expect(page.locator("#attention .advice").first).to_contain_text("Listen to the joint")
    card = page.locator(".joint").first
    points = "chart => [chart.data[0].y, chart.data[0].marker.color]"
    (before, after), colours = card.locator(".ripple").evaluate(points)
    assert after > 3 * before
    assert len(set(colours)) == 2
    for sound in (".coulomb", ".offset"):
        assert card.locator(sound).evaluate(points)[1] == [colours[0]] * 2
    lines = "chart => chart.data.filter(each => each.line.width < 2).map(each => each.line.color)"
    assert card.locator(".friction").evaluate(lines) == card.locator(".spectrum").evaluate(lines)

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(card).to_have_css("break-inside", "avoid")
    assert card.bounding_box()["height"] < 1000  # pixels of a sheet of A4 or Letter
