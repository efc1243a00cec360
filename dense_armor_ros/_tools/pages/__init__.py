"""HTML pages that hold all that they need, so that they open from disk and can be mailed.

Python gathers the data and the sentences, Jinja2 lays them out, and Plotly draws in the browser.
"""

import importlib.util
import math
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from dense_armor_ros._common.text import how_to_install
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._tools.pictures import DRAWN_BY
from dense_armor_ros.errors import SettingError


def check_libraries() -> None:
    """Say how to get what pages need. The nodes need none of it, and rosdep has no Plotly."""
    if not all(map(importlib.util.find_spec, ("jinja2", "plotly"))):
        raise SettingError(f"--html needs Jinja2 and Plotly. {how_to_install('jinja2 plotly')}")


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fill a template. All text is escaped, and `data` is handed to the page's script."""
    import jinja2
    from plotly.offline import get_plotlyjs

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template(template).render(
        generator=DRAWN_BY, plotly=get_plotlyjs(), written=datetime.now(timezone.utc), **values
    )
    with replacing(path) as file:
        file.write(page)


def rounded(values: Any) -> list[float | None]:
    """Keep four digits of each value, which is all that a chart shows. NaN becomes a gap."""
    return [float(f"{value:.4g}") if math.isfinite(value) else None for value in values]
