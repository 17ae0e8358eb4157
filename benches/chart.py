"""Draws the README's chart from the tables in docs/performance.md.

python -m benches.chart
"""

from __future__ import annotations

from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Iterator

DOCS = Path(__file__).resolve().parents[1] / "docs"
CHART = DOCS / "speed.svg"
COLOURS = {
    "mxrs": "#d55e00",
    "MXNet 1.9.1": "#999999",
    "MXNet, optimize_for": "#555555",
    "PyTorch": "#0072b2",
    "torch.compile": "#cc79a7",
    "ONNX Runtime": "#56b4e9",
    "OpenVINO": "#009e73",
}
DEVICES = {"Two CPU cores": "two CPU cores", "GPU": "an NVIDIA H200"}
WIDTH, LEFT, LONGEST, BAR, GAP = 800, 300, 310, 15, 12


def jobs(heading: str) -> dict[str, dict[str, str]]:
    """Each side's milliseconds in the heading's first table, for the jobs that PyTorch runs too."""
    text = (DOCS / "performance.md").read_text().replace("`", "")
    lines = text.partition(f"\n## {heading}\n")[2].splitlines()
    table = takewhile(bool, dropwhile(lambda line: not line.startswith("| Job | mxrs |"), lines))
    titles, _, *cells = ([cell.strip() for cell in line.split("|")] for line in table)
    rows = [dict(zip(titles, row)) for row in cells]
    raced = (row for row in rows if row["PyTorch"])
    return {row["Job"]: {side: row[side] for side in COLOURS if row.get(side)} for row in raced}


def bars(job: str, cells: dict[str, str], top: int) -> Iterator[str]:
    yield f'<text x="10" y="{top + 11}">{job}</text>'
    times = {side: float(cell.replace(",", "")) for side, cell in cells.items()}
    for index, (side, time) in enumerate(times.items()):
        length, y = round(LONGEST * time / max(times.values())), top + index * BAR
        size = f'width="{length}" height="{BAR - 2}"'
        yield f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[side]}"/>'
        yield f'<text x="{LEFT + length + 6}" y="{y + 11}">{side}: {cells[side]}</text>'


def svg() -> str:
    shapes, top = [], 0
    for heading, device in DEVICES.items():
        title = f"Milliseconds on {device}; shorter is faster. Each job has its own scale."
        shapes.append(f'<text x="10" y="{top + 20}" font-weight="bold">{title}</text>')
        top += 36
        for job, cells in jobs(heading).items():
            shapes += bars(job, cells, top)
            top += len(cells) * BAR + GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
        'font-family="sans-serif" font-size="12">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>", ""])


if __name__ == "__main__":
    CHART.write_text(svg())
