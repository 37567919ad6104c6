"""From the user's table to the ranks that searches work on, and from cuts back to rules."""
