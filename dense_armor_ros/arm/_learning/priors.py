"""The numbers of the decision between a force, a load and a changed arm.

docs/architecture.md has the same table. A probability is that of happening within one block.
"""

# What may happen.
TOUCH = 0.01  # a force begins, or jumps
RELEASE = 0.1  # a force ends, and a moving base stops
SWITCH = 0.1  # a steady force begins to change, or the other way round
NEW_LOAD = 0.003  # the load changes, unannounced
EXPECTED = 0.02  # the same after an announcement; also that it goes back to what it was
AT_ONCE = 0.5  # that a change has already happened: at an announcement, or during a gap
CHANGED_ARM = 1e-6  # friction or offsets change at once, or the base begins to move

# How large it is, as standard deviations.
FORCE = 0.4  # N for each kg of the arm, at the least
LEVER = 0.15  # m from the end of a link to a force on it
FORCE_CHANGE = 0.3  # of its size, by which a changing force changes in a block
FORCE_LENGTH = 0.5  # of the reach: the travel over which a steady force changes by its own size
MASS = 0.1  # of the arm's mass
KNOWN_MASS = 0.07  # of a change of the load, by which it may miss the mass that was announced
ARM_CHANGE = 4.0  # `offset_scale`s, of an offset or a joint's friction
BASE_ACCELERATION = 0.7  # m/s², from its drives
BASE_VIBRATION = 0.1  # m/s² that the floor adds, anew in each block
BASE_TIME = 0.5  # s over which the drives' part changes: 1 / ω

# How the model errs.
ERROR_TIME = 0.3  # s of motion over which its error becomes another
DRIFT_TIME = 3.0  # s, the same at rest, as a servo winds up against stiction
CAUSE_ERROR = 0.03  # of a residual: what even its true cause leaves unexplained
TAILS = 8.0  # degrees of freedom of Student's t

# What proves it.
SURE = 0.95  # the probability from which a cause is taken into the model
CARRYING = 0.012  # of the reach: the travel over which a force that mimics a weight dies out
FORESEEN = 4.5  # the factor on the odds of the very weight that is expected: few forces match it
HOLDING = 0.3  # s for which a force may mimic that weight
MIMICKING = 1.2  # s of motion, the same for a changed arm, or a weight that built up slowly
GUIDING = 30.0  # s of motion, the same for one that mimics less friction
AVERAGING = 6.0  # s of carrying; half of it halves the least load that can be told
FADING = 20.0  # s of motion over which the signs of a moving base are averaged

# What follows.
ARRIVAL_TIME = 2.0  # s within which an expected weight raises no contact: grippers close, then lift
WEIGHING_TIME = 1.5  # s for which a new load is refined before it is reported
LIGHTER_TOOL_TIME = 10.0  # s of motion with less than the empty tool, after which that is the tool
HEAVIER_TOOL_TIME = 300.0  # s of motion with a part that nobody announced, the same
