"""The picture of accuracy against CPU."""

from collections.abc import Collection
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.tables import processor


def plot(figures: dict[str, dict[str, float]], ours: Collection[str], path: Path) -> None:
    figure = Figure((7, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    by_cost = sorted(figures.items(), key=lambda item: item[1]["cpu_ms"])
    for index, (name, each) in enumerate(by_cost):
        point, colour = (each["cpu_ms"], each["ap50"]), "#c2410c" if name in ours else "#475569"
        axes.scatter(*point, s=50, color=colour, zorder=2)
        axes.annotate(
            f"nvr-plugin {name}" if name in ours else name,
            point,
            xytext=(0, -16 if index % 2 else 9),  # neighbours take opposite sides
            textcoords="offset points",
            ha="center",
            color=colour,
            fontsize=9,
        )
    axes.set(xscale="log", ylabel="AP50 on scenes with people")
    axes.set_xlabel(f"CPU ms a frame, one thread of {processor()}")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.18)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
