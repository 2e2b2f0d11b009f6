"""Statistics for a table of trials: groups, their differences, and classification by person."""
