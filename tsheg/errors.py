"""Errors whose message alone tells the user what to do."""


class TshegError(Exception):
    """A failure that the command line prints as one line, with exit status 1."""


class UsageError(TshegError):
    """A wrong option or setting: exit status 2."""
