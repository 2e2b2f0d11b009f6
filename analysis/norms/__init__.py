"""A person against healthy controls and against their own earlier visits (Papers III to V)."""
