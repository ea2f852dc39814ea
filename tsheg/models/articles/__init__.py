"""Which blocks of a web page are its article."""
