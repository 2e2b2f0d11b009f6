"""The errors that are meant for users."""


class PursuitLabError(Exception):
    """A problem that the user can put right. Its message names the cause and is shown as it is."""


class GeometryNeededError(PursuitLabError):
    """Positions are in pixels or centimetres, and the screen is unknown."""
