import numpy as np

from nvr_plugin.vision.scale_map import ScaleMap


def bands(scale_map):
    return scale_map.bands(20, 480, 480, spread=2)


def test_without_votes_every_size_is_planned_everywhere():
    planned = bands(ScaleMap())
    for size in np.geomspace(21, 470, 30):
        assert any(band.smallest <= size <= band.largest for band in planned)
    assert {(band.start, band.end) for band in planned} == {(0, 1)}


def test_each_size_gets_the_rows_where_it_was_seen():
    scale_map = ScaleMap()
    scale_map.vote(40 / 480, 0.2, 500)
    scale_map.vote(250 / 480, 0.9, 500)
    far, near = bands(scale_map)
    assert far.smallest <= 40 <= far.largest
    assert far.start <= 0.2 <= far.end < 0.5
    assert near.smallest <= 250 <= near.largest
    assert 0.6 < near.start <= 0.9 <= near.end


def test_old_votes_fade():
    scale_map = ScaleMap()
    scale_map.vote(40 / 480, 0.2, 500)
    scale_map.fade(3 * 24 * 3600)
    scale_map.vote(250 / 480, 0.9, 500)
    (band,) = bands(scale_map)
    assert band.smallest <= 250 <= band.largest
