"""Whole jobs: the stages in order, the choice of runner, publishing."""
