"""What is done about a reported velocity that is wrong.

`filtering` removes a single glitch, and the noise of a joint that stands. `check` finds a velocity
that is wrong for good, as one in degrees is, and `guard` then puts another in its place.
"""
