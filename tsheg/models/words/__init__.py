"""Tibetan word segmentation."""
