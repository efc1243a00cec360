"""Parse the command line, and run one command. Each is imported only when it is needed."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from dense_armor_ros import __version__
from dense_armor_ros._common.process import prepare_numpy
from dense_armor_ros._common.text import printable
from dense_armor_ros.errors import Error

_URDF = "'panda' (the default), or the path of a URDF, xacro or MuJoCo file"


def main(argv: Sequence[str] | None = None) -> int:
    """Run `torques`, and return its exit code."""
    options = _parser().parse_args(_attached(sys.argv[1:] if argv is None else argv))
    prepare_numpy()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _prepare(options)
        return importlib.import_module(f"{__package__}.{options.command}").run(options) or 0
    except Error as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 141
    except OSError as error:
        where = f"cannot use '{error.filename}'" if error.filename else "cannot write the output"
        print(printable(f"error: {where}: {error.strerror}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _prepare(options: argparse.Namespace) -> None:
    """Do what all commands share. These imports are slow, and `--help` needs none of them."""
    from dense_armor_ros._cli.outputs import check_outputs
    from dense_armor_ros._cli.terminal import warn
    from dense_armor_ros._signals.compiled import COMPILED, NOT_COMPILED

    check_outputs(options)
    if not COMPILED:
        warn([NOT_COMPILED])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="torques", description="Learn an arm's true torques.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, text: str, freeze: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        sub.add_argument(
            "--force", action="store_true", help="replace a file that is no earlier output"
        )
        if name in ("demo", "events", "report"):
            sub.add_argument(
                "--html", type=_path, metavar="FILE", help="write a page that opens from disk"
            )
        if name in ("demo", "replay", "tune"):
            sub.add_argument(
                "--optimizer", metavar="NAME", help="rls (the default), sgd, adam, ..."
            )
        if freeze is not None:
            sub.add_argument("recording", type=_path, help="a ROS 2 bag, a ROS 1 bag or a CSV")
            sub.add_argument("--urdf", help=_URDF)
            sub.add_argument("--params", type=_path, metavar="FILE", help="the node's YAML")
            sub.add_argument("--topic", help="the JointState topic, if there are several")
            sub.add_argument("--json", action="store_true", help="print the summary as JSON")
        if freeze:
            sub.add_argument("--freeze-after", type=_seconds, metavar="S", help=freeze)
        return sub

    split = "learn for S seconds and score the rest (default: two thirds)"
    demo = command("demo", "Run a simulated arm and the learner over DDS, on this computer only.")
    demo.add_argument("--duration", type=_seconds, default=30.0, metavar="S", help="default: 30")
    demo.add_argument(
        "--plot", type=_path, default=Path("demo.png"), metavar="FILE.png", help="default: demo.png"
    )

    replay = command("replay", "Run the learner over a recording.", "stop learning after S seconds")
    replay.add_argument("--out", type=_path, metavar="FILE.csv", help="write a row for each sample")
    replay.add_argument("--plot", type=_path, metavar="FILE.png", help="draw the torques")
    replay.add_argument("--load", type=_path, metavar="FILE", help="start from a checkpoint")
    replay.add_argument("--save", type=_path, metavar="FILE", help="write a checkpoint at the end")
    replay.add_argument("--journal", type=_path, metavar="FOLDER", help="write events and clips")

    events = command("events", "Show what a journal holds.")
    events.add_argument(
        "folders", type=_path, nargs="+", metavar="FOLDER", help="each arm's journal"
    )
    events.add_argument(
        "--since", metavar="TIME", help="as 2031-05-17T22:00 in local time, or as 8h ago"
    )
    events.add_argument("--kind", action="append", help="only events of this kind; may be repeated")
    events.add_argument("--plot", type=_path, metavar="FILE.png", help="draw a timeline")
    events.add_argument("--json", action="store_true", help="print the events as JSON")

    compare = command("compare", "Compare all optimizers and the URDF on a recording.", split)
    compare.add_argument(
        "--plot",
        type=_path,
        default=Path("compare.png"),
        metavar="FILE.png",
        help="default: compare.png",
    )

    tune = command("tune", "Search an optimizer's hyper-parameters on a recording.", split)
    tune.add_argument(
        "--out", type=_path, required=True, metavar="FILE.yaml", help="write the best"
    )
    tune.add_argument("--trials", type=_count, default=256, metavar="N", help="default: 256")

    check = command("check", "Find what is wrong with an arm's set-up, from a recording.", "")
    check.add_argument("--out", type=_path, metavar="FILE.yaml", help="write corrected parameters")

    annotate = command("annotate", "Write a copy of a data set with the forces for each frame.")
    annotate.add_argument("dataset", type=_path, help="a LeRobot folder, or one of ALOHA's HDF5")
    annotate.add_argument("--out", type=_path, required=True, metavar="FOLDER", help="a new one")
    annotate.add_argument("--urdf", help=_URDF)
    annotate.add_argument("--params", type=_path, metavar="FILE", help="the node's YAML")
    annotate.add_argument(
        "--load", type=_path, action="append", metavar="FILE", help="a checkpoint for each arm"
    )
    annotate.add_argument("--rate", type=_rate, metavar="HZ", help="where the data has no time")
    annotate.add_argument("--jobs", type=_count, default=-1, metavar="N", help="default: all cores")
    annotate.add_argument("--dask", metavar="ADDRESS", help="use this Dask scheduler's workers")
    annotate.add_argument("--smooth", action="store_true", help="take out the delay; not causal")
    annotate.add_argument("--json", action="store_true", help="print the summary as JSON")
    for signal in ("position", "velocity", "effort"):
        annotate.add_argument(f"--{signal}-key", metavar="KEY", help=f"where the {signal} is")

    report = command("report", "Show what a checkpoint has learned, or compare several.")
    report.add_argument("checkpoints", type=_path, nargs="+", metavar="CHECKPOINT")
    report.add_argument(
        "--plot", type=_path, metavar="FILE.png", help="draw the joints, or their trend"
    )
    report.add_argument("--json", action="store_true", help="print the report as JSON")

    export = command("export", "Write a checkpoint's physical model for other tools.")
    export.add_argument("checkpoint", type=_path, metavar="CHECKPOINT")
    formats = ".urdf, .yaml, .xml for MuJoCo, or .hpp for C++"
    export.add_argument("--out", type=_path, required=True, metavar="FILE", help=formats)
    export.add_argument("--namespace", default="learned", help="of the C++ code; default: learned")

    export.add_argument(
        "--gravity",
        type=_numbers,
        metavar="X,Y,Z",
        help="for .xml and .hpp, if the base moves: in the axes of the link that the arm stands on",
    )

    teach = command("teach", "Write a motion to learn an arm from. It knows nothing of obstacles.")
    teach.add_argument("--urdf", help=_URDF)
    teach.add_argument("--params", type=_path, metavar="FILE", help="the node's YAML")
    for name, kind, default, unit, text in (
        ("start", _numbers, None, "Q,Q,...", "the first and last pose"),
        ("range", _numbers, "1", "RAD", "largest travel from --start, for all joints or for each"),
        ("speed", _number, "0.4", "SHARE", "largest share of each joint's speed limit"),
        ("tool-speed", _number, "0.25", "M/S", "top speed of the tool, and of every link"),
        ("acceleration", _number, "5", "LIMIT", "largest acceleration, in rad/s² or m/s²"),
        ("approach", _seconds, "3", "S", "time that a goal leaves for the move to --start"),
        ("min-height", _number, None, "M", "lowest height of any link's origin (default: 0.1)"),
        ("duration", _seconds, "30", "S", "length of the motion"),
    ):
        text += f" (default: {default})" if default else ""
        teach.add_argument(
            f"--{name}",
            type=kind,
            default=default,
            required=name == "start",
            metavar=unit,
            help=text,
        )
    formats = ".yaml for a FollowJointTrajectory goal, or .csv"
    teach.add_argument("--out", type=_path, required=True, metavar="FILE", help=formats)
    return parser


def _attached(arguments: Sequence[str]) -> list[str]:
    """Join `--start` and `--gravity` to their values, since argparse takes `-1,0` for an option."""
    words = iter(arguments)
    return [
        f"{word}={next(words, '')}" if word in ("--start", "--gravity") else word for word in words
    ]


def _numbers(text: str) -> list[float]:
    return [_number(word) for word in text.strip("[]").replace(",", " ").split() or [text]]


def _number(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(float(text)):
            return float(text)
    raise argparse.ArgumentTypeError(f"'{printable(text)}' is not a finite number")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds from 0 up")


def _rate(text: str) -> float:
    if not 5.0 <= _number(text) <= 1e4:
        raise argparse.ArgumentTypeError(f"'{printable(text)}' is not a rate from 5 to 10000 Hz")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 4096:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to 4096")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
