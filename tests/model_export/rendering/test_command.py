import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from model_export.commands.render import command
from model_export.rendering.actors import random_cast
from model_export.rendering.bodies import BodyLibrary
from model_export.rendering.cameras import pixel_centres
from model_export.rendering.clips import person_box
from model_export.rendering.rooms import random_room
from model_export.rendering.tracing import Tracer
from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import find_clips


def render(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_cutouts_are_tight_and_repeat_by_seed(wheel, tmp_path):
    for folder, seed in (("first", 0), ("again", 0), ("other", 1)):
        render("cutouts", tmp_path / folder, "--bodies", wheel, "--count", 3, "--seed", seed)
    files = {f.name: {path.read_bytes() for path in f.iterdir()} for f in tmp_path.iterdir()}
    assert len(files["first"]) == 3
    assert files["first"] == files["again"]
    assert not files["first"] & files["other"]
    for path in (tmp_path / "first").iterdir():
        alpha = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., 3]
        assert max(alpha.shape) == 96
        assert cv2.boundingRect(alpha)[2:] == pytest.approx(alpha.shape[::-1], abs=2)


def test_a_rendered_clip_is_read_back_with_its_labels(wheel, tmp_path):
    people = ("--walking", 0, 0, "--resting", 2, 2)
    render("clips", tmp_path, "--bodies", wheel, "--count", 1, "--seconds", 1, *people)
    (clip,) = find_clips(tmp_path)
    assert (clip.lens, len(list(clip.frames()))) == ("fisheye", 5)
    boxes = clip.read_labels()[1].people
    rotated = np.loadtxt(clip.folder / "gt_rotated.txt", delimiter=",")
    rotated = rotated[rotated[:, 0] == 1]
    assert len(boxes) > 0
    corners = np.array([cv2.boxPoints((row[2:4], row[4:6], row[6])) for row in rotated])
    np.testing.assert_allclose(boxes, np.c_[corners.min(axis=1), corners.max(axis=1)], atol=0.4)


@pytest.mark.parametrize("content", [None, b"", b"not an archive"])
def test_a_wrong_wheel_is_named(tmp_path, content):
    path = tmp_path / "bodies.whl"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"bodies\.whl is not the anny wheel"):
        BodyLibrary(path)


def test_a_rotated_box_fits_the_silhouette(library):
    rng = np.random.default_rng(0)
    room = random_room(rng, "fisheye")
    camera = room.camera
    for actor in random_cast(library, room, rng, walking=0, resting=4, seconds=1):
        mesh = actor.mesh_at(0)
        cx, cy, width, height, degrees = person_box(camera, actor.figure, mesh)
        rays = camera.rays(pixel_centres(camera.width, camera.height))
        silhouette = Tracer(mesh).cast(camera.position, rays).mask.astype(np.uint8)
        upright = cv2.warpAffine(
            silhouette, cv2.getRotationMatrix2D((cx, cy), degrees, 1), silhouette.shape
        )
        expected = (cx - width / 2, cy - height / 2, width, height)
        assert cv2.boundingRect(upright) == pytest.approx(expected, abs=3)
