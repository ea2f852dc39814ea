"""Which of the user's selectors apply to a page."""

import re

from tsheg.formats.urls import host_of
from tsheg.settings import HostRules, HtmlSettings


def rules_for(settings: HtmlSettings | None, source: str | None, url: str | None) -> HostRules | None:
    """A host's rules cover its subdomains. A mirror saves its pages in a folder with the host's name."""
    if not settings or not settings.hosts:
        return None
    folders = re.split(r"[/\\]", (source or "").lower())[:-1]
    for host in [host_of(url), *(folder.partition(":")[0] for folder in reversed(folders))]:
        labels = host.split(".")
        for first_label in range(len(labels)):
            if rules := settings.hosts.get(".".join(labels[first_label:])):
                return rules
    return None
