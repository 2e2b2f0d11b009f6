"""Runs a session and shows it: controller, presenter, window and command line."""
