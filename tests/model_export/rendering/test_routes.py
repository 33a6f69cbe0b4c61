import numpy as np

from model_export.rendering.actors import places_along, random_routes
from model_export.rendering.rooms import random_room


def test_walkers_seldom_pass_through_one_another():
    gaps, times = [], np.arange(0, 16, 0.2)
    for seed in range(3):
        rng = np.random.default_rng(seed)
        room = random_room(rng, "fisheye", low=True)
        routes = random_routes(room, room.footprints, rng, 3, 16, empty_start=True)
        places = np.array([places_along(route, times) for route in routes])
        gaps.append(np.linalg.norm(places - np.roll(places, 1, axis=0), axis=2).min(axis=0))
    assert np.mean(np.array(gaps) < 0.35) < 0.02
