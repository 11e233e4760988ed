"""The parts that Plotly figures share. They are text dicts: plotly's own classes are slow to import."""

import html
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from wholesum.report.page.blocks import Figure

GREEN, BLUE, AMBER, RED, PURPLE, SLATE, PALE = (
    "#1f8a70",
    "#3b78c3",
    "#e9a23b",
    "#c9372c",
    "#8a5cc2",
    "#93a1b1",
    "#e9edf1",
)
GRID = "#e6eaee"
ROWS_PER_VIEW = 12
ROW_PIXELS = 42
LABEL_CHARACTERS = 110
Row = TypeVar("Row")


def escape_label(text: str, width: int = LABEL_CHARACTERS) -> str:
    """Truncate `text` to `width` and escape it. Plotly interprets tags such as <a> and <b> in every label."""
    return html.escape(text if len(text) <= width else text[: width - 1] + "…", quote=False)


def format_hover_text(*lines: str) -> str:
    """Wrap, escape and join `lines`."""
    return "<br>".join(escape_label(part) for line in lines for part in textwrap.wrap(line, 48, max_lines=6))


def build_figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    """Return a figure of `traces` in the style of the report. `layout` overrides its defaults."""
    axis = {"automargin": True, "gridcolor": GRID, "zeroline": False}
    common = {
        "height": height,
        "margin": {"l": 8, "r": 20, "t": 8, "b": 8},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#3c4856"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "showlegend": True,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
    }
    axes = {name: axis | layout.get(name, {}) for name in ("xaxis", "yaxis")}
    return {"data": [{"hoverinfo": "text"} | trace for trace in traces], "layout": common | layout | axes}


def build_row_figure(traces: list[dict[str, Any]], labels: Sequence[str], **layout: Any) -> Figure:
    """Return a figure with row n at y = n. Each label is above its row, so that the data fits a narrow screen."""
    label_style = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 7, "showarrow": False}
    return build_figure(
        traces,
        70 + ROW_PIXELS * len(labels),
        annotations=[label_style | {"y": row, "text": escape_label(label)} for row, label in enumerate(labels)],
        yaxis={"showticklabels": False, "dtick": 1, "fixedrange": True, "range": [len(labels) - 0.6, -0.8]},
        **layout,
    )


def split_into_views(rows: Sequence[Row], noun: str) -> Iterator[tuple[str, Sequence[Row]]]:
    """Yield the name and the rows of each view, which has at most `ROWS_PER_VIEW` rows."""
    for start in range(0, len(rows), ROWS_PER_VIEW):
        page = rows[start : start + ROWS_PER_VIEW]
        yield f"{noun} {start + 1} to {start + len(page)}", page
