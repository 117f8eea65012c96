"""Retinas: from a gaze to the detector's input, and from its boxes back to the scene."""
