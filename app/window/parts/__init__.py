"""What several steps are built from: the look, widgets, forms, charts and a trial's result."""
