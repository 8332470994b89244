"""Tables and the chart, made from the JSON of a run and from nothing else."""

import importlib
import statistics
from pathlib import Path
from typing import Any

from .cases import SUITES

Run = dict[str, Any]
Row = dict[str, Any]

TITLES = {"workloads": "The benchmark's workloads", "ordinary": "Ordinary workloads"}
# Results that differ by more than this share of their greatest value are pointed out.
TOLERANCE = 1e-3


def fastest_peer(row: Row) -> str:
    peers = {name: seconds for name, seconds in row["seconds"].items() if name != "Kiln"}
    return str(min(peers, key=peers.__getitem__))


def speedup(row: Row) -> float:
    return float(row["seconds"][fastest_peer(row)] / row["seconds"]["Kiln"])


def rows_of(run: Run, suite: str) -> list[Row]:
    return [row for row in run["rows"] if row["suite"] == suite and row["seconds"]]


def geometric_mean(rows: list[Row]) -> float:
    return statistics.geometric_mean(map(speedup, rows))


def markdown_table(header: list[str], lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    text = ""
    for first, *rest in [header, rule, *lines]:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        text += f"| {' | '.join(cells)} |\n"
    return text


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _suite_table(run: Run, rows: list[Row]) -> str:
    names = list(run["versions"])
    scale, unit = (1e6, "µs") if run["kind"] == "gpu" else (1e3, "ms")
    lines = []
    for row in rows:
        times = {name: _figure(seconds * scale) for name, seconds in row["seconds"].items()}
        lines.append([row["name"], *(times.get(n, "failed") for n in names), f"{speedup(row):.2f}"])
    means = {"geometric mean": rows}
    if 0 < len(large := [row for row in rows if row["name"] != "tiny"]) < len(rows):
        means["without tiny"] = large
    for label, counted in means.items():
        lines.append([label, *([""] * len(names)), f"{geometric_mean(counted):.2f}"])
    return markdown_table([f"Time in {unit}", *names, "Fastest peer / Kiln"], lines)


def _peers_markdown(run: Run) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    parts = [f"{run['device']}: {versions}.\n"]
    for suite in SUITES:
        if rows := rows_of(run, suite):
            parts.append(f"{TITLES[suite]}:\n\n{_suite_table(run, rows)}")
    for row in run["rows"]:
        if not row["seconds"]:
            parts.append(f"{row['name']} could not be compared.\n")
        for name, difference in row["difference"].items():
            if not difference <= TOLERANCE:
                parts.append(f"{row['name']}: {name} differs from Kiln by {difference:.2g}.\n")
    return "\n".join(parts)


def _benchmark_markdown(run: Run) -> str:
    def cell(value: Any) -> str:
        return _figure(value) if isinstance(value, float) else "" if value is None else str(value)

    parts = [f"{run['device']}.\n"]
    for title, rows in run["tables"].items():
        if rows:
            lines = [[cell(value) for value in row.values()] for row in rows]
            parts.append(f"{title}:\n\n{markdown_table(list(rows[0]), lines)}")
    return "\n".join(parts)


def markdown(run: Run) -> str:
    """Takes the JSON of this program or of kiln-bench."""
    return _benchmark_markdown(run) if "tables" in run else _peers_markdown(run)


def _draw_panel(panel: Any, run: Run) -> None:
    rows = [row for suite in SUITES for row in sorted(rows_of(run, suite), key=speedup)[::-1]]
    ratios = [speedup(row) for row in rows]
    colours = ["#c2410c" if row["suite"] == "workloads" else "#f0a878" for row in rows]
    # Bars start at 1, so that a loss points the other way.
    bars = panel.barh([row["name"] for row in rows], [r - 1 for r in ratios], left=1, color=colours)
    labels = [f"{speedup(row):.2f}x {fastest_peer(row)}" for row in rows]
    for bar, ratio, label in zip(bars, ratios, labels, strict=True):
        place = (max(ratio, 1), bar.get_center()[1])
        panel.annotate(label, place, (4, 0), textcoords="offset points", va="center", fontsize=8)
    means = [
        f"{TITLES[suite].lower()} {geometric_mean(rows_of(run, suite)):.2f}x"
        for suite in SUITES
        if rows_of(run, suite)
    ]
    panel.set_title(f"{run['device']}: geometric means\n{', '.join(means)}", fontsize=9)
    panel.set_xscale("log", base=2)
    panel.set_xlim(min(*ratios, 1) / 1.3, max(*ratios, 1) * 3)
    panel.xaxis.set_major_formatter("{x:g}x")
    panel.set_xlabel("Kiln's speed beside the fastest peer on each workload")
    panel.axvline(1, color="black", linewidth=0.8)
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.spines[["top", "right"]].set_visible(False)


def draw_chart(runs: list[Run], path: Path) -> None:
    """One panel a run. The file's suffix picks the format."""
    figures = importlib.import_module("matplotlib.figure")
    height = 1.4 + 0.22 * max(len(run["rows"]) for run in runs)
    figure = figures.Figure(figsize=(6.5 * len(runs), height), layout="constrained")
    for panel, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
        _draw_panel(panel, run)
    figure.savefig(path, facecolor="white")
