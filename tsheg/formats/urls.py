"""Keeping credentials out of rows, manifests and messages."""

import re

_USER = re.compile(r"(?<=://)[^/\s]*@|(?<=://)[^/\s:@]+:(?!\d+(?:/|$))[^\s@]*@")
_QUERY = re.compile(r"(\w://[^\s?'\"]*|(?<=url: )/[^\s?]*)\?[^\s'\"]*=[^\s'\"]*")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;](?:[\w-]*(?:token|secret|password|signature|credential|api_?key|access_?key)[\w-]*|sig|pwd)=)[^&#\s]*"
)


def redact(text: str) -> str:
    """Remove the user, password and query (a signature, often) of every URL in a path or a message."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


def redact_page_url(url: str) -> str:
    """Like `redact`, but a crawled page's query names the page, so only its secrets go."""
    return _SECRET_PARAMETER.sub(r"\1", _USER.sub("", url))
