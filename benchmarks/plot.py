"""One picture of the stored figures: training time and memory, and encoding speed."""

from pathlib import Path

from matplotlib.figure import Figure

from report import Stored

# Case, table, figure, its divisor, and the panel's title.
PANELS = [
    ("training", 0, "seconds", 1, "Training on 2 threads\nseconds, less is better"),
    ("training", 0, "peak", 1e6, "Training on 2 threads\npeak memory in MB, less is better"),
    ("encoding", 0, "speed", 1, "Encoding 10 kb windows on one core\nMb/s, more is better"),
    ("encoding", 1, "speed", 1, "Encoding one long record on one core\nMb/s, more is better"),
]


def draw_memory(case: Stored, path: Path) -> None:
    """Draw training time against peak memory, with a line for each size of corpus."""
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="peak memory in GB", ylabel="minutes on 2 cores")
    for table in case["tables"]:
        points = sorted((row["peak"] / 1e9, row["seconds"] / 60) for row in table["rows"])
        label = table["title"].removeprefix("Training on ").partition(" under")[0]
        axes.plot(*zip(*points, strict=True), marker="o", label=label)
    axes.set_xticks([0.5, 1, 2, 4, 8, 16], ["0.5", "1", "2", "4", "8", "16"])
    axes.minorticks_off()
    axes.set_ylim(0)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def draw(stored: dict[str, Stored], path: Path) -> None:
    panels = [panel for panel in PANELS if panel[0] in stored]
    if not panels:
        return
    lines = (len(panels) + 1) // 2
    figure = Figure(figsize=(10, 2.6 * lines), layout="constrained")
    for place, (case, table, key, divisor, title) in enumerate(panels, 1):
        rows = [row for row in stored[case]["tables"][table]["rows"] if row["plotted"]]
        names = [row["name"].removesuffix(", 2 threads").replace(", ", ",\n") for row in rows]
        values = [row[key] / divisor for row in rows]
        colours = ["#0b6e99" if name.startswith("seqmill") else "#b0b7bd" for name in names]
        axes = figure.add_subplot(lines, 2, place)
        bars = axes.barh(names, values, color=colours)
        axes.bar_label(bars, [f"{v:,.{1 if v < 100 else 0}f}" for v in values], padding=3)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_xticks([])
        axes.margins(x=0.15)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)
