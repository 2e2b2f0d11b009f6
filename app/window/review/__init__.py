"""Step 5: trials and their fits."""
