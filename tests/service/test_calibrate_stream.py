import cv2

from benchmarks.service.scenes import record
from nvr_plugin.detectors.profile import read_profile
from tests.staging import Camera, walk


def test_a_stream_is_watched_for_the_set_time(cli, rtsp_server, running, tmp_path):
    camera, server = Camera((480, 270), detector="motion"), rtsp_server()
    steps = walk(50, 400, 180, 100, 4)
    frames = [cv2.cvtColor(camera.frame(step), cv2.COLOR_GRAY2BGR) for step in steps + steps[::-1]]
    running(server.feed("yard", record(tmp_path / "yard.mp4", frames, 5)))
    result = cli("calibrate", server.url("yard"), "--seconds", 6, "-o", tmp_path / "p.json")
    assert result.exit_code == 0, result.output
    profile = read_profile(tmp_path / "p.json")
    assert profile.frame_size == (480, 270)
    assert 1 <= sum(map(sum, profile.votes)) <= 12
