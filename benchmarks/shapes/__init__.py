"""Masks and oriented boxes."""
