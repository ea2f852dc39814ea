"""Keeping credentials out of rows, manifests and messages."""

import re

# A password may hold slashes and at signs. Digits alone after the colon are a port.
_USER = re.compile(r"(?<=://)(?:[^/\s?#:@\"]*+:(?!\d+(?:[/?#\s]|$))[^\s?\"]{0,300}|[^/\s?#\"]{0,300})@")
_QUERY = re.compile(r"(\w://[^\s?\"]{0,2000}+|(?<=url: )/[^\s?]*+)\?(?=[^\s\"=]*+=|[\w-]{16})[^\s\"]*+")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;#](?:[\w-]{0,40}(?:token|secret|password|signature|credential|api_?key|access_?key)[\w-]{0,40}|sig|pwd)=)"
    r"[^&#\s]*"
)


def redact(text: str) -> str:
    """Remove the user, password and query (a signature, often) of every URL in a path or a message."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


def redact_page_url(url: str) -> str:
    """Like `redact`, but a crawled page's query names the page, so only its secrets go."""
    return _SECRET_PARAMETER.sub(r"\1", _USER.sub("", url))
