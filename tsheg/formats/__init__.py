"""Readers of crawls, and the files of a corpus."""
