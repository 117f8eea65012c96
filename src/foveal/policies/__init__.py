"""Where to look next: the value of a look, baselines, and the cost of getting there."""
