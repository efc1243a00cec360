"""Write journals by hand."""

import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

EVENING = datetime(2031, 5, 17, 22, tzinfo=timezone.utc)


def journal(name, events, seconds_apart=60, start=EVENING, warnings=(), state="replayed"):
    """With no `state`, it does not say when its learner ran, as those of 0.2.0 do not."""
    Path(name).mkdir()
    span = [start.isoformat(), (start + timedelta(seconds=seconds_apart * len(events))).isoformat()]
    if state:
        runs = {"spans": [span], "state": state, "warnings": warnings, "announces": False}
        Path(name, "runs.json").write_text(json.dumps(runs))
    with Path(name, "events.jsonl").open("w") as file:
        for index, event in enumerate(events):
            when = (start + timedelta(seconds=seconds_apart * index)).isoformat()
            line = {"format": 1, "time": when, "start": index, "end": None, "message": "Said."}
            file.write(json.dumps(line | event) + "\n")
    return name
