import numpy as np
import pytest

from model_export.rendering.actors import Walker
from model_export.rendering.clothes import SKIN, dress
from model_export.rendering.poses import POSE_NAMES, Gait, apply_pose, random_pose


def test_everyone_is_covered_from_chest_to_thigh(library):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        body = library.random_body(rng)
        mesh = dress(body, rng).mesh
        bare = mesh.faces[mesh.face_materials == SKIN, 0]
        trunk = body.share_of("Hip", "LowerBack", "Spine", "UpLeg") > 0.9
        below_collar = body.vertices[:, 1] < body.joints["LeftArm"][1]
        assert len(bare) > 0
        assert not (trunk & below_collar)[bare].any()


@pytest.mark.parametrize("name", POSE_NAMES)
def test_the_head_is_as_high_as_the_pose_says(library, name):
    rng = np.random.default_rng(1)
    figure = dress(library.random_body(rng, "young"), rng, with_bags=False)
    head = np.flatnonzero(figure.body.share_of("Head") > 0.9)
    heights = [
        apply_pose(figure, random_pose(name, rng)).vertices[head, 1].mean() for _ in range(9)
    ]
    spans = {"lying": (0, 0.5), "crawling": (0.4, 0.9), "sitting": (0.55, 1.3)}
    spans |= {"crouching": (0.6, 1.3), "bending": (0.9, 1.5)}
    low, high = spans.get(name.split("-")[0], (1.3, 1.9))
    assert low < np.median(heights) < high


def test_a_walker_faces_the_way_ahead_and_stands_still_at_the_end(library):
    rng = np.random.default_rng(2)
    figure = dress(library.random_body(rng), rng)
    walker = Walker(figure, Gait.random(rng), np.array([(0, 0, 0), (3, 3, 0), (6, 3, 0)]))
    toes, heels = (np.flatnonzero(figure.body.share_of(bone) > 0.9) for bone in ("Toe", "Foot"))
    vertices = walker.mesh_at(1.5).vertices
    assert vertices[toes, 0].mean() > vertices[heels, 0].mean() + 0.03
    np.testing.assert_allclose(walker.mesh_at(5).vertices, walker.mesh_at(6).vertices, atol=1e-3)
