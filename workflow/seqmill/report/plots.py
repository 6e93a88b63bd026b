"""The report's plots, as SVG."""

import io
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from seqmill.base.arrays import Array
from seqmill.report.results import Output
from seqmill.report.vocabulary_sizes import RARE, Training
from seqmill.store.figures.leakage import NEAR_COPY, Figures

BLUE, ORANGE, GREY = "#0b6e99", "#c2570c", "#59636e"
MOST_BARS = 40
MOST_POINTS = 300
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "seqmill",  # the same ids, and so the same bytes, on every run
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # finding its place would take a third of the time
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
}
PLAIN = FuncFormatter(lambda value, _: f"{value:,.10g}")


@mpl.rc_context(STYLE)
def row_lengths(output: Output) -> str:
    """Draw a histogram of an output's row lengths, with `max_length` marked."""
    axes = _axes("Row lengths", "tokens in a row", "rows")
    lengths, counts = zip(*sorted(output.tally.lengths.items()), strict=True)
    limit = output.stats["max_length"]
    top = limit if limit and limit <= 20 * lengths[-1] else lengths[-1]
    width = -(-top // MOST_BARS)
    edges = np.arange(top + 0.5, -width, -width)[::-1]
    axes.hist(lengths, edges.tolist(), weights=counts, color=BLUE, rwidth=0.9)
    if limit:
        axes.set_title(f"max_length {limit:,}", loc="right", color=ORANGE, weight="normal")
    if limit == top:
        axes.axvline(limit + 0.5, color=ORANGE, linestyle="--")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _svg(axes)


@mpl.rc_context(STYLE)
def vocabulary_use(output: Output) -> str:
    """Draw how often each token occurs, from the most frequent to the least."""
    axes = _axes("Vocabulary use", "tokens, from the most frequent", "occurrences")
    counts = np.sort(output.tally.ids[output.tally.ids > 0])[::-1]
    ranks = np.unique(
        np.r_[_log_spaced(1, len(counts)), np.linspace(1, len(counts), 200, dtype=int)]
    )
    axes.fill_between(ranks, 0.7, counts[ranks - 1], color=BLUE, step="pre", linewidth=1)
    axes.set(
        yscale="log", xlim=(0, output.stats["vocab_size"]), ylim=(0.7, max(counts[0] * 1.3, 10))
    )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _svg(axes)


@mpl.rc_context(STYLE)
def compression(training: Training) -> str:
    """Draw the symbols per token against the vocabulary's size."""
    axes = _axes("Compression", "vocabulary size", "symbols per token")
    _draw_by_size(axes, training.sizes, training.symbols_per_token)
    axes.legend(frameon=False, loc="lower right")
    return _svg(axes)


@mpl.rc_context(STYLE)
def rare_tokens(training: Training) -> str:
    """Draw the share of the merged tokens that are rare against the vocabulary's size."""
    axes = _axes(
        f"Tokens that train has under {RARE} times", "vocabulary size", "% of merged tokens"
    )
    _draw_by_size(axes, training.sizes, {"train": 100 * training.rare_share})
    axes.set_ylim(bottom=0)
    return _svg(axes)


def _draw_by_size(axes: Axes, sizes: Array, curves: dict[str, Array]) -> None:
    points = _log_spaced(1, len(sizes)) - 1
    for (split, values), colour in zip(curves.items(), (BLUE, ORANGE), strict=False):
        axes.plot(sizes[points], values[points], "o-", markevery=[-1], color=colour, label=split)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y", color="#e6e8eb")


@mpl.rc_context(STYLE)
def found_shares(split: str, figures: Figures) -> str:
    """Draw a histogram of held-out records' shares found in `train`, with the threshold."""
    axes = _axes(f"Leakage in {split}", "% of a record's letters found in train", "records")
    width = 100 / len(figures["histogram"])
    starts = np.arange(len(figures["histogram"])) * width
    colours = [ORANGE if start >= 100 * NEAR_COPY else BLUE for start in starts]
    axes.bar(starts + width / 2, figures["histogram"], 0.9 * width, color=colours)
    axes.set_title("near-copies", loc="right", color=ORANGE, weight="normal")
    axes.axvline(100 * figures["threshold"], color=GREY, linestyle="--")
    axes.set_xlim(0, 100)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return _svg(axes)


@mpl.rc_context(STYLE)
def gc_content(histograms: dict[str, Array]) -> str:
    """Draw the spread of GC content of a dataset's regions beside that of their background."""
    axes = _axes("GC content", "% of a record's bases that are G or C", "% of records")
    for (kind, counts), colour in zip(histograms.items(), (BLUE, ORANGE), strict=True):
        edges = np.linspace(0, 100, len(counts) + 1)
        axes.stairs(100 * counts / max(counts.sum(), 1), edges, color=colour, label=kind)
    axes.legend(frameon=False, loc="upper left")
    axes.set_xlim(0, 100)
    return _svg(axes)


def _log_spaced(first: int, last: int) -> Array:
    """Return whole numbers from `first` to `last`, densest at the start, where the curves bend."""
    return np.unique(np.geomspace(first, last, MOST_POINTS).round().astype(int))


def _axes(title: str, x: str, y: str) -> Axes:
    axes = Figure(figsize=(4.7, 2.3)).add_subplot()
    axes.set(title=title, xlabel=x, ylabel=y)
    return axes


def _svg(axes: Axes) -> str:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PLAIN)
        axis.set_minor_locator(NullLocator())
    text = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    # Matplotlib's own layout would take as long again as the drawing.
    widest = max(len(PLAIN(tick)) for tick in axes.get_yticks())
    figure.subplots_adjust(left=0.085 + 0.015 * widest, right=0.955, bottom=0.19, top=0.89)
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()
