"""Norms, groups and change, from studies and files to words. See docs/norms.md."""
