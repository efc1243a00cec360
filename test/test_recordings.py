import numpy as np
import pytest

from dense_armor_ros._storage.recordings import read_recording
from dense_armor_ros.errors import RecordingError
from test.messages import JOINTS, clean

KIND = "sensor_msgs/msg/JointState"
LOAD = "geometry_msgs/msg/InertiaStamped"


def read(path, topic=None):
    messages = [message for message, _ in read_recording(path, JOINTS, topic)]
    assert all(list(message.names) == JOINTS for message in messages)
    return np.array([np.hstack([message.stamp, *message[3:6]]) for message in messages])


def with_header(text, names):
    return ",".join(names) + "\n" + text.partition("\n")[2]


def plotjuggler(text, topics=("/joint_states",)):
    """Each topic has its own columns, and rows in which the others' are empty."""
    header, *rows = (line.split(",") for line in text.splitlines())
    lines = [["__time", *(f"{topic}/{name}" for topic in topics for name in header[1:])]]
    for row in rows:
        for index in range(len(topics)):
            lines.append(
                [row[0], *[""] * 21 * index, *row[1:], *[""] * 21 * (len(topics) - index - 1)]
            )
    return "\n".join(map(",".join, lines))


def second_row(text, row):
    return text.replace("\n", f"\n{row}\n", 1)


FORMS = {
    "savetxt": lambda t: "# " + t.replace(",", " ") + "# the end\n",
    "savetxt with commas": lambda t: "# " + t,
    "units": lambda t: second_row(t, "s" + ",rad" * 7 + ",rad/s" * 7 + ",[Nm]" * 7),
    "cut in a row": lambda t: t + "6.0,0.1,0.",
    "cut in the last number": lambda t: t + "6.0," * 21 + "1e-",
    "no last line end": str.rstrip,
    "a note of two lines": lambda t: t.replace("\n", ',"one,\ntwo"\n').replace(
        '"one,\ntwo"', "note", 1
    ),
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "quoted decimal commas": lambda t: "\n".join(
        ",".join(f'"{cell}"'.replace(".", ",") for cell in line.split(",")) for line in t.split()
    ),
    "byte-order mark and CRLF": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "CR alone": lambda t: t.replace("\n", "\r"),
    "title and empty rows": lambda t: 'Run "3, time\n\n,,,\n' + t.replace("\n", "\n\n,,\n"),
    "case and spaces": lambda t: t.upper().replace(",", " , ").replace("/", " / "),
    "extra columns": lambda t: "\n".join(f"note,{line},é," for line in t.splitlines()),
    "PlotJuggler": plotjuggler,
    "libfranka": lambda t: with_header(
        t, ["time", *(f"{f}{i}" for f in ("q", "dq", "tau_J") for i in range(7))]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_csv_as_users_save_it_reads_like_a_clean_one(arm_csv, tmp_path, form):
    (tmp_path / "a.csv").write_bytes(FORMS[form](arm_csv.read_text()).encode())
    np.testing.assert_array_equal(read(tmp_path / "a.csv"), read(arm_csv))


def test_a_named_column_beside_libfrankas_is_an_extra_one(tmp_path):
    (tmp_path / "a.csv").write_text("time,q0,tau_J0,gripper/position\n0,1,2,3\n")
    ((message, _),) = read_recording(tmp_path / "a.csv", ["a"])
    assert (message.names, *message.position, *message.effort) == (["a"], 1, 2)


def test_empty_cells_and_absent_columns_are_nan(tmp_path):
    (tmp_path / "a.csv").write_text("time,a/position,a/effort\n0,1,\n1,,2\n")
    first, second = (message for message, _ in read_recording(tmp_path / "a.csv", ["a"]))
    np.testing.assert_array_equal(np.ravel([first[3:6], second[3:6]]), [1, *[np.nan] * 4, 2])


def rows_of(tmp_path, text, joints=("a",)):
    (tmp_path / "a.csv").write_text(text)
    return [message for message, _ in read_recording(tmp_path / "a.csv", joints)]


@pytest.mark.parametrize("cell", ["n/a", "#N/A", "NaN", " null"])
def test_a_cell_may_say_that_it_has_no_value(tmp_path, cell):
    (message,) = rows_of(tmp_path, f"time,a/position,a/effort\n0,1,{cell}\n")
    np.testing.assert_array_equal([*message.position, *message.effort], [1, np.nan])


def test_a_row_of_units_is_followed(tmp_path):
    (message,) = rows_of(
        tmp_path, "time,a/position,a/velocity,a/effort\nms,[deg],rpm,A\n500,180,60,2\n"
    )
    assert np.hstack([message.stamp, *message[3:6]]) == pytest.approx([0.5, np.pi, 2 * np.pi, 2])


@pytest.mark.parametrize(
    ("more", "effort"), [("target_moment", 4), ("actual_current_as_torque", 5)]
)
def test_urs_recorder_gives_its_torque_or_else_its_current(tmp_path, more, effort):
    fields = ["target_q", "actual_q", "actual_qd", "actual_current", more]
    header = " ".join(f"{field}_{index}" for field in fields for index in range(6))
    row = " ".join(f"{field}.{index}" for field in range(1, 6) for index in range(6))
    (message,) = rows_of(tmp_path, f"timestamp {header}\r\n7.5 {row}\r\n", "abcdef")
    assert (message.stamp, message.names) == (7.5, list("abcdef"))
    np.testing.assert_allclose(message[3:6], np.add.outer([2, 3, effort], np.arange(6) / 10))


def test_each_row_of_rostopic_has_its_own_names(tmp_path):
    messages = rows_of(
        tmp_path,
        "%time,field.header.seq,field.header.stamp,field.header.frame_id,field.name0,"
        "field.position0,field.effort0\n"
        "1500000000,0,1000000000,,finger,0.5,7\n"
        "2500000000,1,2000000000,base,b,a,1,2,3,4,5,6\n"
        "3500000000,2,3000000000,base,b,a,1,2,5,6\n"
        "4500000000,3,4000000000,base,b,a,1,2,3,4,5",
    )
    np.testing.assert_equal(
        [message[:6] for message in messages],
        [
            (1.0, 1.5, ["finger"], [0.5], [], [7]),
            (2.0, 2.5, ["b", "a"], [1, 2], [3, 4], [5, 6]),
            (3.0, 3.5, ["b", "a"], [1, 2], [], [5, 6]),
        ],
    )


def test_the_column_load_announces_loads(tmp_path):
    messages = rows_of(tmp_path, "time,a/position,Load\n0,1,\n1,1,0.5\n2,1\n3,,-1\n4,1,\n5,1,0\n")
    assert [message.load for message in messages] == [None, 0.5, None, -1, 0]


def test_libfrankas_own_log_counts_milliseconds(tmp_path):
    kinds = [
        "state.q",
        "state.q_d",
        "state.dq",
        "state.dq_d",
        "state.tau_J",
        "cmd.q_d",
        "cmd.tau_J_d",
    ]
    header = ["time", "success_rate", *(f"{kind}[{i}]" for kind in kinds for i in range(7))]
    row = ["1500", "1", *(str(place) for place in range(len(kinds)) for _ in range(7))]
    (tmp_path / "a.csv").write_text(f"{','.join(header)}\n{','.join(row)}\n")
    assert read(tmp_path / "a.csv").tolist() == [[1.5, *[0.0] * 7, *[2.0] * 7, *[4.0] * 7]]


@pytest.mark.parametrize("topic", ["/left/js", "right"])
def test_plotjuggler_3_17_has_its_stamp_in_two_columns(tmp_path, topic):
    fields = ["header/stamp/nanosec", "header/stamp/sec", "a/effort", "a/position", "a/velocity"]
    header = ",".join(
        ["time", *(f"{t}/{field}" for t in ("/left/js", "right") for field in fields)]
    )
    (tmp_path / "a.csv").write_text(f"{header}\n9.1,250000000,7,3,1,2,,,,,\n9.2,,,,,,0,8,6,4,5\n")
    expected = {"/left/js": [7.25, 1, 2, 3], "right": [8, 4, 5, 6]}[topic]
    ((message, _),) = read_recording(tmp_path / "a.csv", ["a"], topic)
    assert np.hstack([message.stamp, *message[3:6]]).tolist() == expected


def test_a_csv_with_several_topics_asks_which(arm_csv, tmp_path):
    (tmp_path / "a.csv").write_text(plotjuggler(arm_csv.read_text(), ("/left/js", "/right/js")))
    with pytest.raises(RecordingError, match="--topic with one of: /left/js, /right/js"):
        read(tmp_path / "a.csv")
    np.testing.assert_array_equal(read(tmp_path / "a.csv", "right/js"), read(arm_csv))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"t,x,y\n1,2,3\n", "no known header.*'t,x,y'"),
        (bytes(range(256)) * 9, "no known header"),
        ("time,a/position\n0,1\n".encode("utf-16"), "Expected UTF-8"),
        (b"time,a/position\n0,1\n1,one\n", "line 3: 'one' under 'a/position' is not a number"),
        (b"time,a/position\n0,5,1,5\n", "line 2: 4 cells under 2 headings"),
        (b"time,a/position,A/position\n", "twice"),
        (b"time,a/postion,a/effort\n", "'a/postion'. Did you mean 'a/position'"),
        (b"time,a/position,a/effrot\n", "'a/effrot'. Did you mean 'a/effort'"),
        (b"time,a/position,panda_joint4/effort\n", "panda_joint4, but none for its position"),
        (b'time,a/position,note\n0,1,\n1,1,"oh\n2,1,\n', "line 3: a quote"),
        (b'time,a/position,note\n0,1,"oh\n1,1,\n2,1,5"\n3,1,\n', "line 2: a quote"),
        (b'time,a/position,note\n0,1,"oh\n' + b"1,1,\n" * 50_000, "line 2: a quote"),
        (b"time,a/position\n0,1\n" + b"1," * 600_000, "line 3: over 1000000 characters"),
        (b"\n" + b"x" * 1_000_001, "over 1000000 characters"),
        (b"time" + b",x" * 10_000, "over 10000 columns"),
        (b"time,a/position,a/effort\ns,rad,lbf-ft\n", "'lbf-ft' under 'a/effort' is no known unit"),
        (b"time,a/position\nmin,rad\n", "'min' under 'time' is no known unit of time"),
        (b"time,a/position\ns,rpm\n", "'rpm' under 'a/position' is no known unit"),
        (b"time,q0,q1\n", "numbers 2 joints"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_csv_is_refused_with_its_cause(tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(RecordingError, match=message):
        read(tmp_path / "a.csv")


@pytest.fixture
def write_bag(readings, tmp_path):
    """Gives a function that writes a bag and returns it, with the file that holds its messages."""
    pytest.importorskip("rosbags")
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    def write(suffix, topics=("/joint_states",), loads=()):
        ros1 = suffix == ".bag"
        store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
        path, types = tmp_path / ("run.bag" if ros1 else "run"), store.types
        plugin = rosbag2.StoragePlugin["MCAP" if suffix == ".mcap" else "SQLITE3"]
        with (
            rosbag1.Writer(path)
            if ros1
            else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag
        ):
            serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
            for topic, seconds, mass in loads:
                stamp = types["builtin_interfaces/msg/Time"](0, 0)
                header = types["std_msgs/msg/Header"](*[0] * ros1, stamp, "")
                com = types["geometry_msgs/msg/Vector3"](0.0, 0.0, 0.1)
                load = types[LOAD](
                    header, types["geometry_msgs/msg/Inertia"](mass, com, *[0.0] * 6)
                )
                connection = bag.add_connection(topic, LOAD, typestore=store)
                bag.write(connection, round(seconds * 1e9), serialize(load, LOAD))
            for topic in topics:
                connection = bag.add_connection(topic, KIND, typestore=store)
                for message in clean(readings[:300]):
                    time = round(message.arrival * 1e9)
                    stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
                    header = types["std_msgs/msg/Header"](*[0] * ros1, stamp, "")
                    bag.write(
                        connection, time + 1, serialize(types[KIND](header, *message[2:6]), KIND)
                    )
        return path, path if ros1 else next(path.glob(f"*{suffix}"))

    return write


@pytest.mark.parametrize("suffix", [".db3", ".mcap", ".bag"])
def test_a_bag_reads_like_the_csv(write_bag, arm_csv, suffix):
    path, file = write_bag(suffix)
    np.testing.assert_allclose(read(path), read(arm_csv), rtol=0, atol=1e-9)
    np.testing.assert_array_equal(read(file), read(path))
    if path.is_dir():
        (path / "metadata.yaml").unlink()
        np.testing.assert_array_equal(read(path), read(file))


@pytest.mark.parametrize("suffix", [".db3", ".mcap", ".bag"])
def test_a_truncated_bag_is_named(write_bag, suffix):
    path, file = write_bag(suffix)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(RecordingError, match="truncated or damaged"):
        read(path)


def test_a_bag_with_several_topics_asks_which(write_bag):
    path, _ = write_bag(".db3", ["/a", "/b"])
    with pytest.raises(
        RecordingError, match=r"several JointState topics.*--topic with one of: /a, /b"
    ):
        read(path)
    with pytest.raises(RecordingError, match="no JointState topic '/c'"):
        read(path, "/c")
    assert len(read(path, "/b")) == 300


@pytest.mark.parametrize("suffix", [".db3", ".mcap", ".bag"])
def test_a_bags_load_goes_with_its_arms_next_joint_state(write_bag, suffix):
    loads = [("/l/learner/load", 1.01, 0.5), ("/r/load", 2.01, 1.0), ("/l/payload", 3.01, 2.0)]
    path, _ = write_bag(suffix, ["/l/joint_states", "/r/joint_states"], loads)
    messages = [message for message, _ in read_recording(path, JOINTS, "/l/joint_states")]
    announced = [(m.stamp, m.load, m.load_com) for m in messages if m.load is not None]
    assert (len(messages), announced) == (300, [(pytest.approx(1.02), 0.5, (0.0, 0.0, 0.1))])


@pytest.mark.parametrize("suffix", [".db3", ".mcap"])
@pytest.mark.parametrize(
    ("old", "new"), [(b"ros2msg", b"unknown"), (b"float64 ixx", b"flo at[4 !x")]
)
def test_a_bag_is_read_whatever_its_topics_definitions(write_bag, arm_csv, suffix, old, new):
    path, file = write_bag(suffix, loads=[("/other", 1.0, 0.0)])
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))
    for each in (path, file):
        np.testing.assert_allclose(read(each), read(arm_csv), rtol=0, atol=1e-9)
