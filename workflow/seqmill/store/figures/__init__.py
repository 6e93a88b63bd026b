"""The counts that results hold about themselves, and the sentences that describe them."""
