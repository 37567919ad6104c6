"""A validation's figures in words, as tables and as charts."""
