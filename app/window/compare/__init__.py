"""Step 6: a subject against controls, groups and earlier visits."""
