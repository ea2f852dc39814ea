"""Roles from arcs between head words: training files in CoNLL-U, and role models of format 1, which predict arcs."""
