"""The LSTMs that sentence ends and roles share: how they see a token, learn from plain text, and run in numpy."""
