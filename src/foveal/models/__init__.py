"""Observation models: what a detector's output means at a given resolution."""
