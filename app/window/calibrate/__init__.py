"""Step 3: calibration and validation."""
