"""A bar chart, as SVG."""

_ROW, _LABELS, _LONGEST, _TOP = 28, 170, 400, 40


def bars(title: str, rows: list[tuple[str, float]], highlight: str) -> str:
    scale = _LONGEST / max(value for _, value in rows)
    width, height = _LABELS + _LONGEST + 60, _TOP + _ROW * len(rows) + 10
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="14">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="10" y="24" font-weight="bold">{title}</text>',
    ]
    for number, (label, value) in enumerate(rows):
        top, length = _TOP + _ROW * number, round(value * scale)
        colour = "#1f6feb" if highlight in label else "#afb8c1"
        lines += [
            f'<text x="{_LABELS - 8}" y="{top + 15}" text-anchor="end">{label}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="20" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 15}">{value:.2f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
