"""Five-point design fluency: the scores, and the eye features of Borys et al. (2017)."""
