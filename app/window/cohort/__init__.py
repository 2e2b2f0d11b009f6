"""Step 7: statistics across people."""
