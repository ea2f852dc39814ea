"""The reasons in rejected/ that more than one stage gives."""

BOILERPLATE = "boilerplate"
DUPLICATE = "duplicate"
EXCLUDED = "excluded"
NEAR_DUPLICATE = "near_duplicate"
WRONG_LANGUAGE = "wrong_language"
WRONG_SCRIPT = "wrong_script"
