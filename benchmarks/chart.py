"""Draws rates as bars, for docs/performance.md."""

from html import escape

_ROW, _LEFT, _BARS = 22, 110, 480


def bars(groups: dict[str, dict[str, float]], ours: str) -> str:
    """An SVG with a heading for each group, and a bar for each of its rates."""
    longest = max(rate for rates in groups.values() for rate in rates.values())
    parts, y = [], 0
    for title, rates in groups.items():
        y += _ROW + 6
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{escape(title)}</text>')
        for name, rate in rates.items():
            y += _ROW
            width = round(rate / longest * _BARS)
            colour = "#4f5be0" if name == ours else "#a8aebc"
            parts += [
                f'<text x="10" y="{y}">{escape(name)}</text>',
                f'<rect x="{_LEFT}" y="{y - 13}" width="{width}" height="16" fill="{colour}"/>',
                f'<text x="{_LEFT + width + 6}" y="{y}">{rate:,.0f} a second</text>',
            ]
    size = f'width="{_LEFT + _BARS + 130}" height="{y + _ROW}"'
    font = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
