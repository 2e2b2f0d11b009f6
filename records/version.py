"""The program's version, which every trial and result records."""

VERSION = "0.1.0"
