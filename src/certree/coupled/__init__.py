"""The optimal search for trees whose leaves are coupled, by requirements or by monotonicity."""
