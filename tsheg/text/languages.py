"""The languages by code."""

from tsheg.errors import UsageError
from tsheg.text.english import ENGLISH
from tsheg.text.german import GERMAN
from tsheg.text.language import Language
from tsheg.text.romanian import ROMANIAN
from tsheg.text.thai import THAI
from tsheg.text.tibetan import TIBETAN
from tsheg.text.turkish import TURKISH

LANGUAGES = {language.code: language for language in (TIBETAN, THAI, ENGLISH, GERMAN, ROMANIAN, TURKISH)}


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise UsageError(f"unknown language {code!r}; choose from {', '.join(LANGUAGES)}")
    return LANGUAGES[code]
