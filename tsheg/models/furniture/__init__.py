"""Telling a site's furniture, such as credits and notices, from the author's text."""
