"""Step 4: the running session."""
