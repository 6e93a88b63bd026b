"""The pictures of `docs/performance.md` and `docs/training.md`, from the stored figures."""

from pathlib import Path

from matplotlib.figure import Figure

from report import Stored

# The table, its figure, that figure's divisor, and the panel's title.
PANELS = [
    (0, "seconds", 1, "Training on 2 cores\nseconds, less is better"),
    (0, "peak", 1e6, "Training on 2 cores\npeak MB, less is better"),
    (1, "speed", 1, "Encoding on one core\nMb/s, more is better"),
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


def draw_dna(case: Stored, path: Path) -> None:
    """Draw training time, training memory and encoding speed, beside the peers."""
    figure = Figure(figsize=(11, 2.6), layout="constrained")
    for place, (table, key, divisor, title) in enumerate(PANELS, 1):
        rows = case["tables"][table]["rows"]
        names, values = [row["name"] for row in rows], [row[key] / divisor for row in rows]
        colours = ["#0b6e99" if name == "seqmill" else "#b0b7bd" for name in names]
        axes = figure.add_subplot(1, len(PANELS), place)
        bars = axes.barh(names, values, color=colours)
        axes.bar_label(bars, [f"{v:,.{1 if v < 100 else 0}f}" for v in values], padding=3)
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_xticks([])
        axes.margins(x=0.25)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)
