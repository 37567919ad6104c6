"""Dilemma-first search over trees."""
