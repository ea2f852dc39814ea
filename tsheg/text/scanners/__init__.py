"""Compiled scanners, which cut a batch of texts into tokens. tests/plain_tokens.py has the same rules as regexes.

A scanner takes the code points of the texts, one after another, and where each text starts. The last text is a lone
line feed, which stops every look ahead and, as index -1, every look behind. It returns the edges of the tokens.
"""
