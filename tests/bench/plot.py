"""A line chart in SVG."""

import math

WIDTH, HEIGHT = 640, 300
LEFT, RIGHT, TOP, BOTTOM = 56, 570, 16, 250
COLOURS = "#1f6feb", "#bc4c00"


def text(x, y, words, anchor="middle", more=""):
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>'
            f"{words}</text>")


def lines(x_title, y_title, xs, series):
    step = 5 * math.ceil(max(max(ys) for ys in series.values()) / 25)

    def across(x):
        return LEFT + (RIGHT - LEFT) * x / max(xs)

    def down(y):
        return BOTTOM - (BOTTOM - TOP) * y / (5 * step)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}"'
             f' height="{HEIGHT}" font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>',
             text((LEFT + RIGHT) / 2, HEIGHT - 8, x_title),
             text(-(TOP + BOTTOM) / 2, 18, y_title,
                  more=' transform="rotate(-90)"')]
    for y in range(0, 6 * step, step):
        parts += [f'<path d="M{LEFT} {down(y):.0f}H{RIGHT}" stroke="#ddd"/>',
                  text(LEFT - 8, down(y) + 4, y, "end")]
    parts += [text(across(x), BOTTOM + 20, f"{x:,}") for x in xs]
    for (name, ys), colour in zip(series.items(), COLOURS):
        points = " ".join(f"{across(x):.0f},{down(y):.0f}"
                          for x, y in zip(xs, ys))
        parts += [f'<polyline points="{points}" fill="none"'
                  f' stroke="{colour}" stroke-width="2"/>',
                  text(RIGHT + 8, down(ys[-1]) + 4, name, "start",
                       f' fill="{colour}"')]
    return "\n".join([*parts, "</svg>\n"])
