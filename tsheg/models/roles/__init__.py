"""Tibetan parts of speech and semantic roles (Long and Li 2016)."""
