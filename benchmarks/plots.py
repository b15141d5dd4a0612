"""The plot on the performance page."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from benchmarks.data import ROOT

_OURS, _THEIRS = "#1f6f8b", "#c8553d"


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
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / f"{name}.png", dpi=110)
