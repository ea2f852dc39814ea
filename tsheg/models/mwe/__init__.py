"""Multi-word expressions (Nuo et al.)."""
