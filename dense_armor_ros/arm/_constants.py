"""Every constant of the learner, with its unit and its reason. docs/architecture.md has the model.

A joint's *nominal error* is the unit of torque here, so that one value suits arms of any size.
"""

NOMINAL_ERROR = 0.005  # of the effort limit: about what a good model leaves
ABSURD = 20.0  # times the effort or velocity limits: a spike, or other units

# Time
LONGEST_STEP = 0.25  # s between samples, beyond which a difference is no derivative
WARM_UP = 0.3  # s: three time constants of the slowest filter
CLOCK_MEMORY = 200  # samples: gives the period to 1% under a jitter of two periods
EVEN = 0.001  # of the period: less jitter than this is rounding
SHORTEST_STEP = 0.2  # of the period: bounds what an error of the step can do to a slope
TRAVEL_NOISE = 0.01  # rad/s or m/s under which travel tells nothing of time
TEST = 0.0035  # s between two tests for contact, which is well within its smoothing
TICK = 0.017  # s of samples that are averaged, so that any rate is learned as 50 Hz is
BLOCK = 0.095  # s of ticks that are judged and learned together
OWN_WORK, STAGE = 0.0003, 0.00015  # s that a PC takes for a sample, and for a stage of a block
STAGE_ROWS = 42  # that one stage multiplies by the covariance: a whole block of a Panda at 50 Hz
WINDOW = 3  # blocks that one load must explain; a hand is not steady for so long
CORRELATION = 0.03  # s within which errors are alike, so that more samples tell no more
DEPARTURE = 8.0  # times the noise's variance, within a tick: that is mostly vibration
LATEST_LABEL = 1024  # samples by which `learn_one` may lag: a second at 1 kHz

# Differentiator. Chains of low-passes, by time constant in s; the checkpoint's format fixes them.
MAIN_FILTER = (0.005, 0.005)
VELOCITY_FILTERS = (
    *((), (0.004,), (0.012,), (0.012, 0.012)),
    *((0.035,), (0.035, 0.035), (0.1, 0.1), (0.1,)),
)
POSITION_FILTERS = ((0.004,), (0.01,), (0.04,))
FILTER_SPREAD = (3.0, 0.7, *[0.35] * 6, 30.0, 12.0, 3.0)  # velocity limits a second, at worst
QUICK, PLAIN, SLOW = 2, 4, 7  # the filters that see a start first, serve the URDF, and show jerk
BRISK = 3  # the one to fall back on: it lags little, and does not spike
DERIVED_VELOCITY = 0.002  # s: hides an encoder's steps at 1 kHz
TRAVEL_FILTER = (0.01,)  # s: the same, for telling whether a joint moves at all
LEAD = 4.0  # times the position's slope, that velocity can be as a move starts
GLITCH = 0.1, 5.0  # of the speed limit, and of that a second: no true change of velocity
CREEP = 0.02  # rad/s or m/s: a touch bends a standing joint no faster
CREEP_MEMORY = 0.3  # s: bridges a reversal at e CREEP / CREEP_MEMORY, or 0.2 rad/s², and above
MOVING = 0.1  # rad/s or m/s from which the whole arm errs like a moving one
SETTLING = 0.3  # s that it takes to come to rest after that
POSE = 0.02  # rad or m within which the arm is in the same pose

# Friction's shapes; the checkpoint's format fixes them too.
SHARP, SOFT = 0.03, 0.25  # rad/s or m/s over which Coulomb friction sets in
HYSTERESIS, PRESLIDING = 0.005, 0.00005  # rad or m over which gears, and seals, change sides

# Prior standard deviations, and their drift as a share of those in the time that `rls` remembers.
LINK_MASS = 0.025  # of the link's mass: a CAD model's error
LIGHTEST_LINK = 0.1  # of the mean: a URDF may give a link no mass at all
LINK_SIZE = 0.2  # m: turns that into first moments and inertias
FIRST_LOAD = 0.12  # of the arm's mass: what arms can carry
LOAD_SIZE = 0.07  # m from the tip to a load's centre, or from a site to a force
LOAD_DRIFT = 0.003  # cables sag, and a load too light to be noticed comes and goes
FILTER_MIX = 8.0  # lets the mix extrapolate
MIX_MEMORY = 30.0  # s of motion for which the range of that mix is remembered: a few cycles
DRIVE = {  # nominal errors, wide enough for a gearbox; only friction and offsets wear
    "rotor_inertia": (6.0, 0.0),  # reaching the speed limit in a second
    "viscous": (15.0, 0.002),  # at the speed limit
    "coulomb": (6.0, 0.012),
    "coulomb_soft": (2.0, 0.0),
    "hysteresis": (2.0, 0.0),
    "load_friction": (0.5, 0.0),  # at a third of the effort limit
    "lag": (0.2, 0.0),  # not in nominal errors: a share of the joint's own inertia
    "offset": (1.0, 0.04),
    "presliding": (2.0, 0.0),
    "spring": (0.1, 0.0),  # a radian; narrow, since gravity can mimic it
}
COUPLING = 0.25  # of the prior of a wrist joint's own drive: most wrists have none
TAIL = 3.0  # prior standard deviations from which an estimate widens its own prior

# Noise. For each term: the first standard deviation for learning; that for contact detection, wide
# so that the first move is no contact; and the least that detection believes.
NOISE = {
    "floor": (0.7, 0.7, 0.0),  # nominal errors; `rls.noise` replaces these
    "moving": (0.2, 4.0, 0.0),  # nominal errors
    "stiction": (0.1, 2.0, 0.0),  # nominal errors
    "speed": (0.2, 4.0, 0.0),  # nominal errors at the speed limit
    "inertia": (0.15, 0.15, 0.08),  # of the inertial torque
    "jerk": (0.4, 0.4, 0.21),  # of its change in 0.1 s
    "snap": (0.5, 0.5, 0.3),  # of its change in 0.01 s
}
FIRST_EVIDENCE = 0.3, 0.05  # s that those two first guesses count for
MOST_EVIDENCE = 5.0  # s: the noise's memory, in time for which a term has mattered
NOISE_GROWTH = 0.3  # of each new second that adds to the evidence: the model was worse before
NOISE_CLIP = 3.0, 12.0  # variances that one spike can add, at rest and in motion
COLOUR = 4.0  # times the variance of the filter: in a new region, its errors last for long

# Contact. Pairs are for an arm at rest, and for one in motion, whose residual has brief peaks.
FIRST_DATA = 0.15  # s learned before anything counts as a contact
LEAST_TORQUE = 0.18  # of the largest nominal error: cables push this much on any joint
SMOOTHING = 0.003, 0.015  # s
THRESHOLD = 4.0  # standard deviations beyond the mean of noise; real tails are heavy
ONSET = 0.5, 0.8  # of the threshold
PERSISTENCE = 0.008  # s beyond the onset, and so in two samples at least
RELEASE = 0.6  # of the threshold
HOLD = 0.15  # s below that, which bridges the rebound
REBOUND = 0.07  # of a contact's peak, as a standard deviation, that an arm rings with
RING_DOWN = 0.2, 1.0  # s over which that is forgotten: free; touched
STICTION = 0.5  # of the friction: from one side to the other is four deviations
STICTION_MEMORY = 0.2, 4.0  # s over which a standing joint's friction is followed: free; touched
SELF_DRIVEN = 1.5  # of a torque, as a standard deviation, if the joint does not give way to it
START = 0.03, 0.1  # s from the torque of a start to its motion, and to its acceleration
SETTING_OFF = 0.003  # rad/s or m/s: the least speed that shows that motion
GIVING_WAY = 0.0003  # rad/s or m/s: the least speed that shows it
BRAKED = 0.15  # of the torque that holds the arm: with less, brakes must be holding it
HOLDING = 0.03  # of an effort limit: the least such torque that tells

# Hypotheses. Odds are natural logarithms of likelihood ratios.
MISFIT = 0.04  # of a residual, that its true cause leaves unexplained
FIT = 2.5  # mean squared standard deviations that a cause may leave
LOAD_ODDS = 5.0  # over noise; modest, since a block's mean is given the variance of one sample
FORCE_ODDS = 2.0, 25.0  # that a load needs over any force; the most that the past counts
BLOCK_ODDS = 3.0  # the most that one block counts either way: a move may be starting
STANDING_ODDS = 0.05  # of that, at rest: a load then takes 1.4 s, longer than a touch
UNSETTLED = 0.1  # of a jump, that stays in doubt: the weight may still have been passing
LIGHT_LOAD = 0.012  # of the arm's mass: what the URDF's own errors may look like at the tip
HEAVY_LOAD = 1.0  # of the arm's mass: no arm carries more
CENTRELESS = 0.02  # kg: the centre of a lighter load is noise
ANNOUNCEMENT = 2.0  # s within which an announced load arrives: grippers close before they lift
TOLERANCE = 0.1  # of its mass by which an announcement may be off, beyond a light load
TARE = 12.0  # s of motion after which the zero of the load is held
WEIGHING = 2.0  # s for which a new load is refined, even at rest or with learning off
POSE_KNOWN = 1.0  # s at rest after which more of that pose tells little
NEGLIGIBLE = 0.02  # weight of a sample that is not worth learning: 7 s at rest
TOUCHED_FIRST = 3.0  # chi-squared, for a second, by which the first data is the likelier touch
FIRST_MOVE = 0.1  # activity: a firm touch gives a hundredth
FIRST_MOTION = 0.5, 3.0  # s of motion: in which there is no contact; that set the scale
ROUGHNESS = 0.1  # of the URDF's error, as noise meanwhile: a rough arm's first data is not exact
TOO_WEAK = 80.0, 20.0  # nominal errors of the URDF: that no arm has; that a rough one has
LASTING = 6.0  # s of motion in which a changed arm must show itself
CHANGE_MARGIN = 4.0  # times its misfit that the best force must leave

# Readiness and wear
USUAL = 60.0  # s over which the usual load on each joint is averaged
WORKING_SPEED = 0.15  # of the speed limit, at which friction must be known
KNOWN = 0.2  # of that friction, or of a nominal error, as a standard deviation
VISCOUS_SHARE = 0.33  # the most of that friction taken for viscous: a work cycle tells it poorly
SIGNIFICANT = 3.0  # standard deviations of a change
OFFSET_SCALE = 4.0  # nominal errors to which an offset's drift is relative; more at the wrist

# The physical model
LINE_SPEED = 5.0 * SOFT  # rad/s or m/s up to which friction is fitted: beyond, it is straight
BREAKAWAY = PRESLIDING / 0.01  # rad/s or m/s: the speed at which seals change sides in 10 ms
LEAST_VARIANCE = 1e-10  # of the prior's, so that rounding leaves no direction fixed

# Gradient optimizers
STATES = 300  # spread over the workspace, for whitening: twice the number of parameters
USUAL_SIZE = {"rotor_inertia": 0.2, "viscous": 0.5}  # of their priors, which allow for the worst
WHITENING = 8.0  # squared nominal errors: weaker directions are not amplified in full
STEEPEST = 4.0  # times the usual curvature, from which a step is shortened
ROUGH = 12.0  # nominal errors of correction, from which steps are made in larger units
DIVERGED = 4.0  # times the squared error of both the URDF and the Kalman filter
HANDOVER = 1.0  # s over which a new optimizer's prediction takes over
