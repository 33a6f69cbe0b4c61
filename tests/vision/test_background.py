import numpy as np
import pytest

from nvr_plugin.vision.background import Background
from nvr_plugin.vision.boxes import Box


@pytest.mark.parametrize(("last_light", "held_px"), [(0.4, 40), (1.5, 40), (1, 130)])
def test_the_place_behind_someone_follows_slow_light_and_not_them(last_light, held_px):
    random = np.random.default_rng(0)
    room = random.uniform(90, 160, (144, 144))
    background, held = (
        Background(room.astype("B"), (144, 144), 0, None),
        Box(72, 72, *[held_px] * 2),
    )
    for step, light in enumerate(np.linspace(1, last_light, 600), start=1):
        frame = random.normal(room * light, 2).astype("B")
        frame[background.place(held)] = 20
        background.observe(frame, 2 * step, [held])
    behind = background.place(held)
    assert background.picture[behind].mean() == pytest.approx(
        125 * last_light, abs=background.noise
    )
