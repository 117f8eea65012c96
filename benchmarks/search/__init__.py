"""A moving agent, in flatland and in buildings."""
