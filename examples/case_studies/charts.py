"""Small SVG figures, so that a study needs nothing beyond ToolRosella."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

Points = Sequence[Sequence[float]]
COLOURS = ("#8aa4bd", "#d55e00", "#009e73", "#0072b2", "#cc79a7", "#e69f00")
WIDTH, HEIGHT, TOP, RIGHT, BOTTOM = 520, 340, 30, 20, 45


class Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        margin = (max(values) - min(values)) * 0.05 or 1
        self.low, self.high, self.start, self.end = min(values) - margin, max(values) + margin, start, end

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        least = (self.high - self.low) / 7
        step = next(step for k in (1, 2, 5, 10) if (step := k * 10 ** math.floor(math.log10(least))) >= least)
        return [round(n * step, 10) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def scatter(caption: str, x_label: str, y_label: str, series: Mapping[str, Points], *, lines: bool = False) -> Markup:
    points = [point for each in series.values() for point in each]
    x = Axis([point[0] for point in points], 60, WIDTH - RIGHT)
    y = Axis([point[1] for point in points], HEIGHT - BOTTOM, TOP)
    marks = _x_axis(x, x_label, HEIGHT) + [_text(54, y(tick) + 4, f"{tick:g}", "end") for tick in y.ticks()]
    marks.append(Markup('<g transform="translate(14 {}) rotate(-90)">{}</g>').format(HEIGHT / 2, _text(0, 0, y_label)))
    for number, (name, each) in enumerate(series.items()):
        colour, place = COLOURS[number], 70 + number * (WIDTH - 80) / max(len(series), 3)
        marks += [_dot(place, 12, colour), _text(place + 8, 16, name, "start")]
        marks += [_dot(x(a), y(b), colour, 2 if len(points) > 200 else 4) for a, b in each]
        if lines:
            path = " ".join(f"{x(a)},{y(b)}" for a, b in each)
            marks.append(Markup('<polyline points="{}" fill="none" stroke="{}"/>').format(path, colour))
    return _figure(caption, marks, HEIGHT)


def bars(caption: str, label: str, values: Mapping[str, float]) -> Markup:
    x, height = Axis([0, *values.values()], 130, WIDTH - RIGHT), TOP + 24 * len(values) + BOTTOM
    marks = _x_axis(x, label, height)
    for row, (name, value) in enumerate(values.items()):
        y = TOP + 12 + 24 * row
        marks += [_text(124, y + 4, name, "end"), _line(x(0), y, x(value), y, COLOURS[3], 14)]
    return _figure(caption, marks, height)


def intervals(caption: str, label: str, rows: Mapping[str, Sequence[float]]) -> Markup:
    """Each row is the low end, the high end, and a value to mark beside them."""
    x = Axis([0, *(value for row in rows.values() for value in row)], 130, WIDTH - RIGHT)
    marks = _x_axis(x, label, height := TOP + 24 * len(rows) + BOTTOM)
    for row, (name, (low, high, marked)) in enumerate(rows.items()):
        y = TOP + 12 + 24 * row
        marks += [_text(124, y + 4, name, "end"), _line(x(low), y, x(high), y, COLOURS[3], 4)]
        marks.append(_dot(x(marked), y, COLOURS[1]))
    return _figure(caption, marks, height)


def _x_axis(x: Axis, label: str, height: int) -> list[Markup]:
    grid = [_line(x(tick), TOP, x(tick), height - BOTTOM, "#8884", 1) for tick in x.ticks()]
    ticks = [_text(x(tick), height - BOTTOM + 16, f"{tick:g}") for tick in x.ticks()]
    return [*grid, *ticks, _text((x.start + x.end) / 2, height - 8, label)]


def _text(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(x, y, anchor, text)


def _dot(x: float, y: float, colour: str, radius: int = 4) -> Markup:
    return Markup('<circle cx="{}" cy="{}" r="{}" fill="{}"/>').format(x, y, radius, colour)


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int) -> Markup:
    return Markup('<path d="M{} {}L{} {}" stroke="{}" stroke-width="{}"/>').format(x1, y1, x2, y2, colour, width)


def _figure(caption: str, marks: list[Markup], height: int) -> Markup:
    svg = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
    drawn = svg.format(WIDTH, height, caption, Markup().join(marks))
    return Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(drawn, caption)
