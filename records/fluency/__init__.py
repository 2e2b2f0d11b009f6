"""The board of design fluency, and what a person draws on it."""
