"""Draws the CPU for one call."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import pyplot

from benchmarks.rig import Load


def draw(loads: Mapping[str, Load], path: Path) -> None:
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "gatehouse"}
    names = sorted(loads, key=lambda name: -loads[name].cpu_microseconds)
    figure, axes = pyplot.subplots(figsize=(7, 2.2), layout="constrained")
    bars = axes.barh(
        [f"Gatehouse {name}" if name.startswith("/") else name for name in names],
        [loads[name].cpu_microseconds for name in names],
        color=["#1f6feb" if name.startswith("/") else "#9aa4b2" for name in names],
    )
    axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_xlabel("CPU for one call, in µs (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})
