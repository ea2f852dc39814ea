"""The languages by code."""

from tsheg.errors import UsageError
from tsheg.text.language import Language
from tsheg.text.tibetan import TIBETAN

LANGUAGES = {language.code: language for language in (TIBETAN,)}


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise UsageError(f"unknown language {code!r}; choose from {', '.join(LANGUAGES)}")
    return LANGUAGES[code]
