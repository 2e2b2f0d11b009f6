"""The running session: its processes, its controller and its recorder. It knows no Qt."""
