"""Boxes, the sphere, and the transforms from a view to the world."""
