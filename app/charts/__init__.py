"""What each plot shows, apart from how the window or a file draws it."""
