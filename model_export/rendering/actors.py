"""People over time: walking a route, or resting in one place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.ndimage import gaussian_filter1d

from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.clothes import Figure, dress
from model_export.rendering.meshes import Mesh
from model_export.rendering.picking import pick
from model_export.rendering.poses import POSE_NAMES, Gait, Pose, apply_pose, random_pose
from model_export.rendering.rooms import Room, is_clear, on_floor

_STEP_SECONDS = 0.05
_TURN_SECONDS = 0.25
_FULL_STRIDE_M_PER_SECOND = 0.8
_BODY_RADIUS_M = 0.35
_CLEAR_M = 2 * _BODY_RADIUS_M
_TRIES_A_LEG = 20
_BELOW_FLOOR_M = -3.0
_EMPTY_SECONDS = 1.0
_FIDGETING_JOINTS = ("turn", "nod", "elbow", "twist")


class Actor(Protocol):
    figure: Figure

    def mesh_at(self, seconds: float) -> Mesh: ...


class Walker:
    """Follows rows of (seconds, x, z), rounding the corners. Feet keep pace with the ground."""

    def __init__(self, figure: Figure, gait: Gait, route: np.ndarray) -> None:
        self.figure, self._gait = figure, gait
        times = np.arange(0, route[-1, 0] + 1, _STEP_SECONDS)
        self._places = _smooth(places_along(route, times))
        steps = np.gradient(self._places, axis=0)
        lengths = np.linalg.norm(steps, axis=1)
        self._vigour = np.minimum(lengths / _STEP_SECONDS / _FULL_STRIDE_M_PER_SECOND, 1)
        self._phases = np.cumsum(lengths / np.maximum(self._vigour, 0.3)) / gait.stride_m(figure)
        moving = lengths >= 0.1 * lengths.max()
        headings = np.unwrap(np.arctan2(*steps[moving].T))
        self._headings = np.degrees(_smooth(np.interp(times, times[moving], headings)))

    def mesh_at(self, seconds: float) -> Mesh:
        step = min(round(seconds / _STEP_SECONDS), len(self._places) - 1)
        mesh = apply_pose(self.figure, self._gait.pose(self._phases[step], self._vigour[step]))
        return mesh.placed(on_floor(self._places[step]), self._headings[step])


@dataclass
class Rester:
    """Stays put, while head and hands drift between two poses."""

    figure: Figure
    poses: tuple[Pose, Pose]
    place: np.ndarray
    heading_degrees: float
    from_seconds: float = 0.0

    def mesh_at(self, seconds: float) -> Mesh:
        start, end = self.poses
        share = np.sin(seconds / 3) ** 2 / 2
        drift = {
            joint: start[joint] + (end[joint] - start[joint]) * share for joint in _FIDGETING_JOINTS
        }
        place = on_floor(self.place, 0 if seconds >= self.from_seconds else _BELOW_FLOOR_M)
        return apply_pose(self.figure, start | drift).placed(place, self.heading_degrees)


def places_along(route: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Where a route is at each time."""
    return np.stack([np.interp(times, route[:, 0], route[:, axis]) for axis in (1, 2)], axis=1)


def _smooth(series: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(series, _TURN_SECONDS / _STEP_SECONDS, axis=0, mode="nearest")


def random_cast(
    library: BodyLibrary,
    room: Room,
    rng: np.random.Generator,
    walking: int,
    resting: int,
    seconds: float,
    empty_start: bool = False,
) -> list[Actor]:
    """People who keep clear of the furniture and, where there is space, of each other."""
    cast: list[Actor] = []
    footprints, seats = room.footprints, [room.seats[i] for i in rng.permutation(len(room.seats))]
    for _ in range(resting):
        if seats and rng.random() < 0.55:
            name, (place, heading) = "sitting-chair", seats.pop()
        else:
            name = pick(
                rng, [name for name in POSE_NAMES if name.startswith(("lying", "crouch", "bend"))]
            )
            place, heading = _free_place(room, footprints, rng, 0.8), rng.uniform(0, 360)
            footprints = np.r_[footprints, [np.r_[place - 0.5, place + 0.5]]]
        figure = dress(library.random_body(rng), rng, with_bags=False)
        poses = random_pose(name, rng), random_pose(name, rng)
        cast.append(Rester(figure, poses, place, heading, _EMPTY_SECONDS * empty_start))
    for route in random_routes(room, footprints, rng, walking, seconds, empty_start):
        cast.append(Walker(dress(library.random_body(rng), rng), Gait.random(rng), route))
    return cast


def random_routes(
    room: Room,
    footprints: np.ndarray,
    rng: np.random.Generator,
    count: int,
    seconds: float,
    empty_start: bool,
) -> Iterator[np.ndarray]:
    routes: list[np.ndarray] = []
    for _ in range(count):
        candidates = [
            _random_route(room, footprints, routes, rng, seconds, empty_start) for _ in range(12)
        ]
        routes.append(max(candidates, key=lambda route: _elbow_room_m(route, routes)))
        yield routes[-1]


def _elbow_room_m(route: np.ndarray, others: list[np.ndarray]) -> float:
    """The closest approach to anyone else, up to the distance at which it stops mattering."""
    times = np.arange(route[0, 0], route[-1, 0], _STEP_SECONDS)
    gaps = [places_along(route, times) - places_along(other, times) for other in others]
    return float(np.linalg.norm(np.reshape(gaps, (-1, 2)), axis=1).min(initial=_CLEAR_M))


def _free_place(
    room: Room,
    footprints: np.ndarray,
    rng: np.random.Generator,
    margin_m: float = _BODY_RADIUS_M,
    seen_from: np.ndarray | None = None,
) -> np.ndarray:
    """Falls back on the middle of the room, which is never furnished."""
    for place in rng.uniform(-1, 1, (200, 2)) * (room.half_size - margin_m - 0.1):
        way = place if seen_from is None else np.linspace(seen_from, place, 40)
        if is_clear(way, footprints, margin_m):
            return place
    return np.zeros(2)


def _random_route(
    room: Room,
    footprints: np.ndarray,
    others: list[np.ndarray],
    rng: np.random.Generator,
    seconds: float,
    empty_start: bool,
) -> np.ndarray:
    """Half begin in the room, and half behind the door. They keep out of the others' way."""
    speed = rng.uniform(0.7, 1.4)
    if rng.random() < 0.5 and not empty_start:
        route = [np.r_[0, _free_place(room, footprints, rng)]]
    else:
        outside = room.door - (0, 0.7 + len(others) * _CLEAR_M)  # in a queue
        wait = rng.uniform(0.1, seconds / 4) + _EMPTY_SECONDS * empty_start
        route = [
            np.r_[0, outside],
            np.r_[wait, outside],
            np.r_[wait + (1.2 + len(others) * _CLEAR_M) / speed, np.add(room.door, (0, 0.5))],
        ]
    while route[-1][0] < seconds:
        tries = _TRIES_A_LEG if others else 1
        legs = (_random_leg(room, footprints, route[-1], speed, rng) for _ in range(tries))
        route.extend(max(legs, key=lambda leg: _elbow_room_m(leg, others))[1:])
    return np.array(route)


def _random_leg(
    room: Room, footprints: np.ndarray, start: np.ndarray, speed: float, rng: np.random.Generator
) -> np.ndarray:
    """A route to one more place, now and then with a pause there."""
    time, here = start[0], start[1:]
    there = _free_place(room, footprints, rng, seen_from=here)
    leg = [start, np.r_[time + _STEP_SECONDS + np.linalg.norm(there - here) / speed, there]]
    if rng.random() < 0.2:
        leg.append(leg[-1] + (rng.uniform(0.8, 2.5), 0, 0))
    return np.array(leg)
