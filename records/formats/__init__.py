"""The formats of recording files: one module each, listed in ``known``."""
