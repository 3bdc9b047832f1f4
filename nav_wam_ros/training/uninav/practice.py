"""Unrendered episodes of driving to a place, as the policy would perceive them, with labels."""

import math

import numpy as np

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.plan import HORIZONS, TICK
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.uninav.world_action.course import UNSETTLE, Course, describe
from nav_wam_ros.sim.driver import PLACE_WAYPOINTS, PlaceExpert
from nav_wam_ros.sim.place_practice import PlacePractice
from nav_wam_ros.sim.pursuit import TURN_GAIN, ramp
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.training.samples import mark_person

Row = tuple[Array | float, ...]

_AIMED, _ARRIVED = math.radians(6.0), math.radians(10.0)
_STANDING = Velocity(0.05, 0.3)
_TURN_RATE = 1.5
_DRIFT_KEPT = 0.9
_CARE = ((0.35, 0.45, 0.7), (0.35, 0.55, 1.0))
"""Clearances (m) and the speeds (m/s) for them: a learner with noisy ranges needs more time."""
_LONGEST = 160
_GUESSED_SHARE = 0.5


class Misjudgement:
    """Errors like those of the pose fit. They drift, and grow along the line of sight.

    The `bias`, in the world frame, stays for the episode.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.bias = rng.normal(0.0, (0.07, 0.07, 0.02))
        self._drift = rng.normal(size=3)
        self._heading = math.radians(rng.uniform(2.0, 8.0))
        self._growth = 0.15 * rng.uniform(0.4, 1.3)
        self._wild = rng.random() < 0.2

    def estimate(self, goal: Array, sim: Simulation) -> Array:
        """This tick's belief of the world pose `goal`."""
        rng = self._rng
        self._drift = _DRIFT_KEPT * self._drift + rng.normal(0, math.sqrt(1 - _DRIFT_KEPT**2), 3)
        along, across, turn = (self._drift + rng.normal(0.0, 0.3, 3)).tolist()
        dx, dy = (goal - sim.pose)[:2].tolist()
        distance = math.hypot(dx, dy)
        spread = self._growth * distance * (1 + self._wild * ramp(distance, 1.5, 3.0))
        along = max(along * (0.045 + spread), -0.6 * distance - 0.1)
        error = np.array([along, across * (0.045 + 0.3 * spread), turn * self._heading])
        direction = np.array([0.0, 0.0, math.atan2(dy, dx)])
        return np.asarray(goal + self.bias + compose(direction, error) - direction)


def people_ranges(sim: Simulation, rng: np.random.Generator) -> Array:
    """The (RAYS,) metres to those in sight, with errors like the scene head's."""
    people = np.full(RAYS, MAX_RANGE)
    for index, person in enumerate(sim.people):
        x, y, _ = relative(sim.camera_pose, np.array([person.x, person.y, 0.0])).tolist()
        if (distance := math.hypot(x, y)) < MAX_RANGE and sim.visible(index):
            bearing = math.atan2(y, x) + rng.normal(0.0, 0.012 + 0.02 / distance)
            mark_person(people, bearing, distance * math.exp(rng.normal(0.0, 0.06)), rng)
    return people


def turn_label(error: float, commands: tuple[Velocity, Velocity]) -> tuple[Array, bool]:
    """The chunk that turns by `error` on the spot, the short way, and whether all is done."""
    error = left = wrap_angle(error)
    chunk = np.zeros((PLACE_WAYPOINTS, 3))
    for step in range(2 * PLACE_WAYPOINTS * (abs(error) > _AIMED)):
        left -= min(max(TURN_GAIN * left, -_TURN_RATE), _TURN_RATE) * TICK / 2
        chunk[step // 2, 2] = error - left
    standing = (
        commands[0].linear < _STANDING.linear and abs(commands[0].angular) < _STANDING.angular
    )
    return chunk, standing and abs(error) < _ARRIVED


def tripod_row(row: Row, rng: np.random.Generator) -> Row:
    """`row` at its goal, facing anywhere, with things maybe very near and commands of no effect."""
    ranges, people, _, truth, _, _, pose = row
    scale = rng.uniform(0.1, 1.0) if rng.random() < 0.6 else 1.0
    heading = rng.uniform(-math.pi, math.pi) if rng.random() < 0.7 else rng.normal(0.0, 0.25)
    angle, gap = rng.uniform(-math.pi, math.pi), rng.uniform(0.0, UNSETTLE)
    turn = rng.uniform(-2.0, 2.0) * (rng.random() < 0.6)
    commands = Velocity(0.0, turn), Velocity(0.0, turn * rng.random())
    context = describe(
        np.array([gap * math.cos(angle), gap * math.sin(angle), heading]),
        commands,
        turn * rng.uniform(0.0, 2.0),
        rng.uniform(0.1, 1.5),
        passing=False,
        settled=True,
    )
    if rng.random() < 0.5:
        people = np.full(RAYS, MAX_RANGE)
        for _ in range(rng.integers(1, 6)):
            mark_person(people, rng.uniform(-math.pi, math.pi), rng.uniform(0.3, 3.0), rng)
        people = np.broadcast_to(people, np.shape(ranges))
    return ranges * scale, people, context, truth * scale, *turn_label(heading, commands), pose


class PlaceRun:
    """A `training.rounds.Run`. Its ranges are true, and are misperceived when they are used."""

    def __init__(self, seed: int, history: int, expert_drives: bool) -> None:
        self.practice = practice = PlacePractice(seed, route_share=0.4)
        self.rows: list[Row] = []
        self._rng, self._expert_drives = practice.rng, expert_drives
        self._course = Course(practice.episode.max_speed, history)
        self._expert, self._errors = PlaceExpert(practice.episode), Misjudgement(practice.rng)
        self._floor = roadmap_of(practice.episode.world).floor
        self._keep_rate = self._rng.uniform(0.0, 0.6)
        self._unsteadiness, self._veer = max(self._rng.uniform(-0.1, 0.15), 0.0), 0.0
        self._age, self._rested = HORIZONS, 0
        self._sure_within, self._decoy = math.inf, np.zeros(3)
        if not practice.passing and self._rng.random() < _GUESSED_SHARE:
            self._guess()

    def observe(self) -> bool:
        """Add this tick's row. False once the episode is over."""
        practice, sim, course = self.practice, self.practice.sim, self._course
        if self._rested > 1:
            practice.stop()
        if practice.done or len(self.rows) >= _LONGEST:
            return False
        course.motion.advance()
        goal = compose(sim.camera_pose, practice.goal())
        estimate = self._errors.estimate(goal, sim)
        truth = np.minimum(sim.ranges(RAYS), MAX_RANGE)
        if math.dist(sim.pose[:2], goal[:2]) < self._sure_within:
            self._sure_within = math.inf
        guessed = self._sure_within < math.inf
        seen = relative(sim.camera_pose, estimate + guessed * self._decoy)
        shown = course.see(truth, people_ranges(sim, self._rng), seen, practice.passing or guessed)
        arrived = False
        if course.settled:
            commands = course.motion.running, course.motion.previous
            self._label, arrived = turn_label(float(estimate[2] - sim.pose[2]), commands)
        else:
            self._label = self._travel(goal, estimate)
        self._rested += arrived
        self.rows.append((*shown, truth, self._label, arrived, sim.pose))
        return True

    def drive(self, waypoints: Array) -> None:
        """Take the learner's chunk, at times pushed off course, or keep the last as WAC would."""
        settled = self._course.settled
        self._age += 1
        keep = self._age < HORIZONS and not settled and self._rng.random() < self._keep_rate
        if not keep:
            waypoints = self._label if self._expert_drives else waypoints
            self._veer = 0.7 * self._veer + self._rng.normal(0.0, self._unsteadiness)
            if not settled:
                waypoints = compose(np.array([0.0, 0.0, self._veer]), waypoints)
            self._course.motion.adopt(waypoints)
            self._age = 0
        self.practice.step(waypoints, keep=keep)

    def outcome(self) -> str | None:
        """How it ended, if nothing disturbed it."""
        counts = self.practice.undisturbed and not self._unsteadiness
        return (self.practice.outcome or "unfinished") if counts else None

    def _guess(self) -> None:
        """Make the goal a guess until the robot is near. Many guesses lie in an obstacle."""
        self._sure_within = self._rng.uniform(0.5, 2.5)
        offsets = self._rng.uniform(-1.0, 1.0, (8, 3))
        blocked = self._floor.clearances((self.practice.episode.goal + offsets)[:, :2]) < 0.25
        if blocked.any() and self._rng.random() < 0.6:
            self._sure_within, self._decoy = 0.5, offsets[blocked.argmax()]

    def _travel(self, goal: Array, estimate: Array) -> Array:
        """The expert's chunk. Near the end it is for the estimate: nothing better is known."""
        practice, sim = self.practice, self.practice.sim
        if not practice.passing:
            aim = goal + ramp(math.dist(sim.pose[:2], estimate[:2]), 1.2, 0.6) * (estimate - goal)
            goal = aim if self._floor.clearance(aim[0], aim[1]) > 0.3 else goal
        chunk = self._expert.plan(sim, practice.command, goal, practice.passing)
        room = self._floor.clearances(compose(sim.pose, chunk)[1:, :2]).min()
        speed = np.hypot(*np.diff(chunk[1:, :2], axis=0).T).max() / TICK
        pace = min(float(np.interp(room, *_CARE)) / max(speed, 1e-6), 1.0)
        ticks = np.arange(len(chunk))
        return np.stack([np.interp(ticks * pace, ticks, axis) for axis in chunk.T], axis=1)
