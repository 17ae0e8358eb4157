"""Draws the README's chart from the CPU table in docs/performance.md.

python -m benches.chart
"""

from __future__ import annotations

from itertools import dropwhile, takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
CHART = DOCS / "speed.svg"
COLOURS = {
    "mxrs": "#d55e00",
    "MXNet 1.9.1": "#999999",
    "MXNet, optimize_for": "#555555",
    "PyTorch": "#0072b2",
    "ONNX Runtime": "#56b4e9",
    "OpenVINO": "#009e73",
}
WIDTH, LEFT, LONGEST, BAR, GAP = 720, 220, 310, 15, 12


def jobs() -> dict[str, dict[str, str]]:
    """Each side's milliseconds as they are written, for the jobs that PyTorch runs too."""
    lines = (DOCS / "performance.md").read_text().replace("`", "").splitlines()
    table = takewhile(bool, dropwhile(lambda line: not line.startswith("| Job | mxrs |"), lines))
    titles, _, *cells = ([cell.strip() for cell in line.split("|")] for line in table)
    rows = [dict(zip(titles, row)) for row in cells]
    raced = (row for row in rows if row["PyTorch"])
    return {row["Job"]: {side: row[side] for side in COLOURS if row.get(side)} for row in raced}


def svg() -> str:
    title = "Milliseconds on two CPU cores; shorter is faster. Each job has its own scale."
    shapes, top = [f'<text x="10" y="20" font-weight="bold">{title}</text>'], 36
    for job, cells in jobs().items():
        shapes.append(f'<text x="10" y="{top + 11}">{job}</text>')
        times = {side: float(cell.replace(",", "")) for side, cell in cells.items()}
        for side, time in times.items():
            length = round(LONGEST * time / max(times.values()))
            shapes += [
                f'<rect x="{LEFT}" y="{top}" width="{length}" height="{BAR - 2}" '
                f'fill="{COLOURS[side]}"/>',
                f'<text x="{LEFT + length + 6}" y="{top + 11}">{side}: {cells[side]}</text>',
            ]
            top += BAR
        top += GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
        'font-family="sans-serif" font-size="12">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>", ""])


if __name__ == "__main__":
    CHART.write_text(svg())
