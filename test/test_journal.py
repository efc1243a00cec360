"""The journal, and `torques events`."""

import json
import shutil
import subprocess
import time
from array import array
from pathlib import Path

import pytest

from benchmarks.recordings import BAG, write_csv
from benchmarks.robots import chain
from benchmarks.scenarios import PANDA, Rig
from dense_armor_ros._storage.journal import STATUS, Row
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._storage.journal.writer import JournalWriter
from dense_armor_ros.datasets import Fault


def record(second, kind="dropped", **fields):
    when = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime(1.9e9 + second))
    return {"time": when, "kind": kind, "start": second, "end": None, "message": "Text."} | fields


def rows(second):
    values = array("d", [1 / 3] * 3).tobytes()
    return [
        Row(second + tenth / 10, ("a",), values, values + values[:8], None) for tenth in range(10)
    ]


def written(folder, records, limit=1.0):
    writer = JournalWriter(Path(folder), limit)
    writer.write([], records)
    writer.close()
    return folder


def test_replay_writes_events_with_clips_that_it_reads_again(torques):
    arm = PANDA.arm(20.0, faults=[Fault("push", 12.0, 20.0)])
    summary = torques.json(
        "replay", write_csv(Path("a.csv"), arm), "--journal", "j", "--plot", "a.png"
    )
    events = torques.json("events", "j")["events"]
    assert [e["message"] for e in events] == [e["message"] for e in summary["events"]]
    ready, contact = events
    assert (ready["clip"], contact["force"]) == (None, pytest.approx(20.0, rel=0.15))
    times = [line.partition(",")[0] for line in Path("j", contact["clip"]).read_text().split()]
    span = contact["start"] - 3.0, contact["end"] + 3.0
    assert (float(times[1]), float(times[-1])) == pytest.approx(span, abs=0.03)
    assert torques.json("replay", Path("j", contact["clip"]))["samples"] == len(times) - 1
    *_, counts, concern = torques("events", "j").out.splitlines()
    assert (counts, concern.split(":")[1]) == ("2 events: 1 ready, 1 contact", " Collision or push")


def test_a_clip_holds_nothing_from_before_the_stamps_jumped_back(tmp_path):
    writer = JournalWriter(tmp_path, 1.0)
    writer.write(rows(8) + rows(9) + rows(7), [])
    writer.write(rows(8), [record(8.5)])
    (clip,) = (tmp_path / "clips").iterdir()
    times = [float(line.partition(",")[0]) for line in clip.read_text().split()[1:]]
    assert times == pytest.approx([row.time for row in rows(7) + rows(8)])


def test_names_stay_text_in_a_clip_a_table_and_a_picture(torques):
    urdf = chain(3).replace('"joint1"', '"=1+1"').replace('"link3"', '"$\\x$ [red]"')
    Path("a.urdf").write_text(urdf)
    arm = Rig(urdf, friction=0.3).arm(12.0, faults=[Fault("push", 8.0, 60.0)])
    torques("replay", write_csv(Path("a.csv"), arm), "--urdf", "a.urdf", "--journal", "j")
    (clip,) = Path("j/clips").iterdir()
    assert clip.read_text().startswith("time,'=1+1/position,")
    assert "=1+1" in torques.json("replay", clip, "--urdf", "a.urdf")["joints"]
    assert "$\\x$ [red]" in torques("events", "j", "--plot", "j.png").out
    assert r"\x1b[2J" in torques("events", written("k", [record(0, message="\x1b[2J")])).out


def test_a_storm_stays_within_the_limit_and_loses_the_oldest_clips_first(tmp_path):
    writer, sizes = JournalWriter(tmp_path, 0.1), []
    for second in range(1500):
        writer.write(rows(second), [record(second)])
        if second % 50 == 0:
            sizes.append(sum(f.stat().st_blocks * 512 for f in tmp_path.rglob("*.*")))
        if second == 100:
            clips = [event["clip"] for event in list(Journals(tmp_path).events())]
            assert (len(clips), clips[0], all(clips[-10:])) == (101, None, True)
    assert 80_000 < max(sizes) <= 100_000
    events = list(Journals(tmp_path).events())
    assert [event["start"] for event in events] == list(range(1500 - len(events), 1500))


@pytest.mark.parametrize(("cut", "kept"), [(1, [0, 1, 2]), (30, [0, 2])])
def test_a_journal_that_was_cut_short_opens_and_goes_on(torques, cut, kept):
    path = Path(written("j", [record(0), record(1)]), "events.jsonl")
    path.write_bytes(path.read_bytes()[:-cut])
    assert ("line 2" in torques("events", "j").err) == (cut > 1)
    written("j", [record(2)])
    assert [json.loads(line)["start"] for line in path.read_text().splitlines()] == kept


def test_a_full_disk_is_named_and_the_events_wait_for_room(tmp_path):
    (tmp_path / "events.jsonl").symlink_to("/dev/full")
    writer = JournalWriter(tmp_path, 1.0)
    status = {"kind": STATUS, "time": "2031-05-17T22:00Z", "state": "running", "warnings": []}
    writer.write(rows(0), [record(0), status | {"announces": False}])
    assert "No space left" in writer.error
    assert not (tmp_path / "runs.json").exists()  # so the arm does not count as watched
    (tmp_path / "events.jsonl").unlink()
    writer.write(rows(1), [])
    assert (writer.error, len(list(Journals(tmp_path).events()))) == ("", 1)


def test_a_second_writer_is_refused(torques, arm_csv):
    writer = JournalWriter(Path("j"), 1.0)
    assert "another learner" in torques.error("replay", arm_csv, "--journal", "j")
    writer.close()


@pytest.mark.parametrize(
    ("options", "starts"),
    [
        (["--kind", "Load"], [3600]),
        (["--kind", "load,gap"], [3600, 7200]),
        (["--since", "2030-03-17 19:00Z"], [7200]),
        (["--since", "2030-03-17T20:00:00.5+02:00"], [3600, 7200]),
        (["--since", "2030-03-19"], []),
        (["--since", "36500d"], [0, 3600, 7200]),
    ],
)
def test_events_are_chosen_by_kind_and_by_time(torques, options, starts):
    written("j", [record(0, mass=1.0), record(3600, "load", mass=0.5), record(7200, "gap")])
    found = torques.json("events", "j", "--plot", "j.png", *options)["events"]
    assert [event["start"] for event in found] == starts


def test_a_time_without_an_offset_is_local_and_so_is_the_table(torques, monkeypatch):
    written("j", [record(0), record(7200)])  # at 17:46 and 19:46 in UTC
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        text = torques("events", "j", "--since", "2030-03-18T04:00").out
    time.tzset()
    assert ("2030-03-18 04:46:40.0 JST" in text, "1 events" in text) == (True, True)


def test_mistakes_get_one_message(torques):
    assert "is no journal" in torques.error("events", "nowhere")
    assert "Did you mean 'dropped'" in torques.error("events", written("j", []), "--kind", "droped")
    assert "is not a time" in torques.error("events", "j", "--since", "01/02/2030")
    Path("j/events.jsonl").write_text('{"format": 2}\n')
    assert "upgrade" in torques.error("events", "j")


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda folder: folder.rename(f"{folder}-old")])
def test_the_journal_goes_on_when_its_folder_is_deleted_or_moved(tmp_path, remove):
    writer = JournalWriter(tmp_path / "j", 1.0)
    writer.write(rows(0), [record(0)])
    remove(tmp_path / "j")
    writer.write(rows(1), [record(1)])
    (event,) = Journals(tmp_path / "j").events()
    assert (writer.error, event["start"]) == ("", 1)
    assert (tmp_path / "j" / event["clip"]).read_text().startswith("time,")
    assert "another learner" in JournalWriter(tmp_path / "j", 1.0).error


def test_only_the_journals_own_clips_are_deleted(tmp_path):
    (tmp_path / "clips").mkdir()
    others = [
        tmp_path / "clips" / name for name in ("20310517-good_run.csv", "00000001-dropped.csv")
    ]
    for path in others:
        path.write_text("mine")
    for start in (0, 50):
        writer = JournalWriter(tmp_path, 0.05)
        for second in range(start, start + 50):
            writer.write(rows(second), [record(second)])
        writer.close()
    assert [path.read_text() for path in others] == ["mine"] * 2
    assert len(list((tmp_path / "clips").iterdir())) < 15


def test_a_second_learners_events_never_get_in(tmp_path):
    first, second = JournalWriter(tmp_path, 1.0), JournalWriter(tmp_path, 1.0)
    second.write(rows(0), [record(0)])
    first.close()
    second.write(rows(1), [record(1)])
    assert not list(Journals(tmp_path).events())
    assert "another learner" in second.error


def test_the_journal_leaves_room_for_a_checkpoint(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", tmp_path]).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        writer = JournalWriter(tmp_path / "j", 500.0)
        for second in range(400):
            writer.write(rows(second), [record(second)])
        writer.close()
        assert shutil.disk_usage(tmp_path).free > 500_000
        assert len(list(Journals(tmp_path / "j").events())) == 400
    finally:
        subprocess.run(["umount", "--lazy", tmp_path])


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: "\0" * 3_000_000,
        lambda line: "[" * 60_000,
        lambda line: line.replace('"format": 1', '"format": 7'),
        lambda line: line.replace('"end": null', '"end": NaN'),
        lambda line: line.replace('"end": null', '"end": "x"'),
        lambda line: line.replace('"dropped"', '"\\ud800"'),
        lambda line: line.replace("00000002", "9" * 300).replace("Z", ""),
    ],
)
@pytest.mark.parametrize("place", [1, 2])
def test_any_one_damaged_line_is_survived(torques, damage, place):
    path = Path(written("j", [record(0), record(1), record(2)]), "events.jsonl")
    lines = path.read_text().splitlines()
    lines[place] = damage(lines[place])
    path.write_text("\n".join(lines))
    written("j", [record(3)], limit=100.0)
    found = torques.json("events", "j", "--plot", "j.png")["events"]
    assert [event["start"] for event in found] == [0, 3 - place, 3]


def test_several_journals_are_listed_together_with_their_arms(torques):
    folders = written("left", [record(0), record(2)]), written("right", [record(1)])
    events = torques.json("events", *folders)["events"]
    assert [event["arm"] for event in events] == ["left", "right", "left"]
    assert "  right  dropped" in torques("events", *folders).out


def test_the_released_journal_opens_whole_and_goes_on(real, torques):
    shutil.copytree(
        BAG.path.parents[1] / "released/journal-format-1", "j", copy_function=shutil.copyfile
    )
    for folder in ("j", "j/clips"):
        Path(folder).chmod(0o755)
    lines = [json.loads(line) for line in Path("j/events.jsonl").read_text().splitlines()]
    events = torques.json("events", "j")["events"]
    assert len(events) == 7
    assert all(any(e == e | line for line in lines) for e in (e | {"format": 1} for e in events))
    clips = {event["clip"] for event in events} - {None}
    assert [torques.json("replay", Path("j", clip))["samples"] > 100 for clip in clips] == [
        True
    ] * 4
    assert torques.json("events", written("j", [record(0)]))["events"][:7] == events
