"""Fitting observation models to a detector, with labels or without."""
