"""Panoramas and steerable cameras."""
