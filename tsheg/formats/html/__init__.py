"""Web pages: their blocks of text, and what they say of themselves."""
