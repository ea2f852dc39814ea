"""Algorithms, their training and their weights. No Beam."""
