"""Step 2: the tracker, the screen and the protocol."""
