"""The retinas with a fovea."""
