"""Find objects by choosing where to look."""
