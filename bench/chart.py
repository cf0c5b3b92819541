"""The README's chart."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# A workload's name, our seconds, and the fastest peer's name and seconds.
Bar = tuple[str, float, str, float]


def draw(path: Path, bars: list[Bar]) -> None:
    """Each workload's two times, as fractions of the peer's."""
    figure = Figure(figsize=(8, 0.9 + 0.55 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for row, (_, ours, peer_name, peer) in enumerate(bars):
        blue = axes.barh(row - 0.19, ours / peer, 0.36, color="#1f5fa8")
        label = f"gpupca: {1e3 * ours:,.0f} ms, {peer / ours:.1f} times as fast"
        axes.bar_label(blue, [label], padding=5, color="#1f5fa8", weight="bold")
        axes.barh(row + 0.19, 1, 0.36, color="#d4d4d4")
        axes.text(
            0.008, row + 0.2, f"{peer_name.split(' q=')[0]}: {1e3 * peer:,.0f} ms", va="center"
        )
    axes.set_yticks(range(len(bars)), [bar[0] for bar in bars])
    axes.set(xticks=[], title="The time of a fit, beside the fastest peer within 10%")
    axes.set_ylim(len(bars) - 0.5, -0.5)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gpupca"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
