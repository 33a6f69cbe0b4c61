"""A report as a table or as JSON, and the limits that it must meet."""

import math
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, Self

from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.metrics import Figures
from nvr_plugin.evaluation.scoring import GROUPS, Report

FORMAT_VERSION = 1
FIGURE_NAMES = tuple(figure.name for figure in fields(Figures))
_HEADINGS = (
    "AP50", "Precision", "Recall", "F1", "FPPI", "CPU ms", "Confirmed F1", "IDF1", "Switches",
    "Count error", "Visits", "Too few s", "Too many s", "Right",
)  # fmt: skip


def as_json(report: Report) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "groups": {group: asdict(figures) for group, figures in report.groups.items()},
        "scenes": [
            {"name": scene.name, "group": scene.group, **asdict(figures)}
            for scene, figures in report.scenes.items()
        ],
    }


def as_table(report: Report) -> str:
    rows: list[tuple[str, ...]] = [("Scene", *_HEADINGS)]
    for group, means in report.groups.items():
        scenes = {s: figures for s, figures in report.scenes.items() if s.group == group}
        rows += [(f"  {scene.name}", *_cells(figures)) for scene, figures in scenes.items()]
        rows.append((f"{group}, mean of {len(scenes)}", *_cells(means)))
    names, *columns = zip(*rows, strict=True)
    padded = [[name.ljust(max(map(len, names))) for name in names]] + [
        [cell.rjust(max(map(len, column))) for cell in column]
        for column in columns
        if set(column[1:]) != {"-"}
    ]
    return "\n".join(map("  ".join, zip(*padded, strict=True)))


def _cells(figures: Figures) -> list[str]:
    return ["-" if value is None else f"{value:.3f}" for value in astuple(figures)]


@dataclass(frozen=True)
class Limit:
    """A bound on a group's mean, written as `people.ap50=0.75`."""

    group: str
    figure: str
    bound: float
    is_upper: bool

    @classmethod
    def parse(cls, text: str, is_upper: bool) -> Self:
        name, _, number = text.partition("=")
        group, _, figure = name.strip().lower().partition(".")
        try:
            bound = float(number)
        except ValueError:
            bound = math.nan
        if group not in GROUPS or figure not in FIGURE_NAMES or math.isnan(bound):
            raise InputError(
                f"{text!r} is not GROUP.FIGURE=NUMBER, such as people.ap50=0.75. "
                f"Groups: {', '.join(GROUPS)}. Figures: {', '.join(FIGURE_NAMES)}"
            )
        return cls(group, figure, bound, is_upper)

    def breach(self, report: Report) -> str | None:
        """What is wrong, if anything. A figure that was not measured meets no limit."""
        value = getattr(report.groups.get(self.group), self.figure, None)
        name = f"{self.group}.{self.figure}"
        if value is None:
            return f"{name} was not measured on these clips"
        if value > self.bound if self.is_upper else value < self.bound:
            return f"{name} is {value:.4f}, {'over' if self.is_upper else 'under'} {self.bound:g}"
        return None
