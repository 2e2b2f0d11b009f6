"""Step 1: subjects and their visits."""
