"""The error that is meant for users."""


class PursuitLabError(Exception):
    """A problem that the user can put right. Its message names the cause and is shown as it is."""
