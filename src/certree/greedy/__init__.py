"""Regression trees that are grown from the top, with every prediction held to the rules."""
