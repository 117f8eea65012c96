"""Measure foveal, and fit its shipped models. `python -m benchmarks --help` lists how."""

from pathlib import Path

#: Where a new process must start to import this package.
ROOT = Path(__file__).resolve().parents[1]
