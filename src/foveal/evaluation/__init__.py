"""Measuring: labelled sets, metrics and the experiments of both papers."""
