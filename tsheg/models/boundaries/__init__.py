"""Which candidate marks end a sentence (Li et al. 2023)."""
