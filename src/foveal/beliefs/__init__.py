"""Beliefs: what is where, given the looks so far."""
