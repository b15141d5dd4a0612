"""The plots on the performance page."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from benchmarks.data import ROOT
from benchmarks.measuring import seconds

_OURS, _THEIRS = "#1f6f8b", "#c8553d"


def paired_bars(name: str, peer: str, times: Mapping[str, tuple[float, float]]) -> None:
    figure = Figure(figsize=(8, 0.5 * len(times) + 1), layout="constrained")
    axes = figure.subplots()
    for side, (label, colour) in enumerate((("sparkmine", _OURS), (peer, _THEIRS))):
        values = [pair[side] for pair in times.values()]
        bars = axes.barh([k + 0.4 * side for k in range(len(times))], values, 0.4, color=colour, label=label)
        axes.bar_label(bars, list(map(seconds, values)), padding=3, fontsize=8)
    axes.set_yticks([k + 0.2 for k in range(len(times))], list(times))
    axes.set(xscale="log", xlabel="seconds, from Parquet to counted itemsets (log scale)")
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.legend(frameon=False)
    _save(figure, name)


def curves(name: str, panels: Mapping[str, Sequence[tuple[float, float, float]]]) -> None:
    """For each data set, points of (support, Close's time, Apriori's time)."""
    figure = Figure(figsize=(3 * len(panels), 3), layout="constrained")
    for axes, (title, points) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        supports, close, apriori = zip(*points, strict=True)
        places = [f"{support * 100:g}%" for support in supports]
        axes.plot(places, close, "o-", color=_OURS, label="Close")
        axes.plot(places, apriori, "s-", color=_THEIRS, label="Apriori")
        axes.set(title=title, yscale="log", xlabel="minimum support")
    figure.axes[0].set_ylabel("seconds (log scale)")
    figure.axes[0].legend(frameon=False)
    _save(figure, name)


def _save(figure: Figure, name: str) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / f"{name}.png", dpi=110)
