"""What a recording is, and how it is stored."""
