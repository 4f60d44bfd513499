"""Draws the README's figures as SVG. Each has a white card of its own, so it reads alike on a light or a dark page."""
from __future__ import annotations

import math
from html import escape

from .brackets import Bracket, Element

WIDTH = 780
INK, GREY, RULE, LOSS = "#1f2328", "#59636e", "#d1d9e0", "#cf222e"
CLASS_COLOURS = {"exact": "#0b5cad", "replay": "#1a7f37", "approx": "#b35900"}


class Card:
    def __init__(self, height: int, title: str, subtitle: str) -> None:
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
            ' role="img" font-family="Helvetica, Arial, sans-serif" font-size="14">',
            f"<title>{escape(title)}</title>",
        ]
        self.box(0.5, 0.5, WIDTH - 1, height - 1, "white", RULE, radius=8)
        self.text(20, 30, title, anchor="start", is_bold=True, size=17)
        self.text(20, 52, subtitle, GREY, anchor="start")

    def text(self, x: float, y: float, words: str, colour: str = INK, anchor: str = "middle", is_bold: bool = False,
             size: int = 14) -> None:
        style = ' font-weight="bold"' * is_bold + f' font-size="{size}"' * (size != 14)
        self.parts.append(f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" text-anchor="{anchor}"{style}>'
                          f"{escape(words)}</text>")

    def line(self, points: list[tuple[float, float]], colour: str, is_dashed: bool = False) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        dashes = ' stroke-dasharray="6 4"' * is_dashed
        self.parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>')

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str, radius: int = 3) -> None:
        self.parts.append(f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="{radius}"'
                          f' fill="{fill}" stroke="{edge}"/>')

    def dot(self, x: float, y: float, fill: str, edge: str) -> None:
        self.parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5.5" fill="{fill}" stroke="{edge}" stroke-width="2"/>')

    def svg(self) -> str:
        return "\n".join([*self.parts, "</svg>\n"])


def short(number: float) -> str:
    return f"{number:g}".replace("e+", "e").replace("-", "\N{MINUS SIGN}")


def draw_bracket(card: Card, bracket: Bracket, left: float, top: float) -> tuple[float, float]:
    """Gives the middle of the bracket's value."""
    if isinstance(bracket, Element):
        x = left + 62 * bracket.index
        card.text(x, top + 5, short(bracket.value))
        return x, top
    (left_x, left_y), (right_x, right_y) = (draw_bracket(card, side, left, top)
                                            for side in (bracket.left, bracket.right))
    x, y = (left_x + right_x) / 2, max(left_y, right_y) + 38
    card.line([(left_x, left_y + 11), (left_x, y), (right_x, y), (right_x, right_y + 11)], GREY)
    label = short(bracket.value)
    width = 12 + 7.5 * len(label)
    card.box(x - width / 2, y - 11, width, 22, LOSS if bracket.is_rounded else "white",
             LOSS if bracket.is_rounded else GREY)
    card.text(x, y + 5, label, "white" if bracket.is_rounded else INK)
    return x, y


def brackets(panels: list[tuple[str, str, Bracket]], true_sum: float) -> str:
    """A panel is a class, a schedule and the grouping that they give."""
    card = Card(80 + 195 * math.ceil(len(panels) / 3), "How each schedule brackets the four numbers",
                f"A red box is an addition whose rounding loses something. The true sum is {short(true_sum)}.")
    for position, (name, schedule, bracket) in enumerate(panels):
        x, y = 140 + 255 * (position % 3), 95 + 195 * (position // 3)
        card.text(x, y, f"{name}, {schedule}", CLASS_COLOURS[name], is_bold=True)
        draw_bracket(card, bracket, x - 93, y + 26)
    return card.svg()


def incident(recording: float, free: dict[int, tuple[float, int]], fixed: dict[str, float]) -> str:
    """`free` has the sum and the integer result for each worker count, and `fixed` the sum of each other class."""
    card = Card(430, "The free sum meets its recording only by chance",
                "Each sum less the recording, in units of 1e\N{MINUS SIGN}12. A filled dot has the recording's bits.")
    units = [(total - recording) * 1e12 for total in [*(total for total, _ in free.values()), *fixed.values()]]
    low, high = 50 * math.floor(min(units) / 50), 50 * math.floor(max(units) / 50 + 1)

    def height(unit: float) -> float:
        return 355 - 280 * (unit - low) / (high - low)

    for tick in range(low, high + 1, 50 * math.ceil((high - low) / 500)):
        card.line([(85, height(tick)), (685, height(tick))], RULE)
        card.text(77, height(tick) + 5, short(tick), GREY, anchor="end")
    for name, total in fixed.items():
        y = height((total - recording) * 1e12)
        card.line([(85, y), (685, y)], CLASS_COLOURS[name], is_dashed=name == "replay")
        card.text(693, y + (1 if total == max(fixed.values()) else 9), name, CLASS_COLOURS[name], "start", True)
    colour = CLASS_COLOURS["approx"]
    for position, (workers, (total, result)) in enumerate(free.items()):
        x, y, is_match = 85 + 600 * (position + 0.5) / len(free), height(units[position]), total == recording
        card.dot(x, y, colour if is_match else "white", colour)
        if position == 0:
            card.text(x + 12, y + 13, "approx", colour, "start", True)
        card.text(x, 383, str(workers), is_bold=is_match)
        card.text(x, 407, str(result), colour if is_match else GREY, is_bold=is_match)
    card.text(77, 383, "workers", GREY, anchor="end")
    card.text(77, 407, "result", GREY, anchor="end")
    return card.svg()


def price(length: int, published: dict[str, float], ours: dict[str, float]) -> str:
    card = Card(300, "The price of each class",
                f"Time to sum {length:,} doubles on one worker, over that of approx. The two machines differ.")
    scale = 480 / max(time / times["approx"] for times in (published, ours) for time in times.values())
    for position, name in enumerate(published):
        top, colour = 76 + 72 * position, CLASS_COLOURS[name]
        card.text(20, top + 31, name, colour, "start", True)
        for y, source, times, fill in ((top, "published", published, "white"), (top + 28, "ours", ours, colour)):
            ratio = times[name] / times["approx"]
            card.text(152, y + 16, source, GREY, anchor="end")
            card.box(160, y, ratio * scale, 23, fill, colour)
            card.text(168 + ratio * scale, y + 16, f"{ratio:.2f} ({times[name]:.2f} \N{MICRO SIGN}s)", anchor="start")
    return card.svg()
