"""Poses as joint angles in degrees, and the skinning that applies them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from model_export.rendering.clothes import Figure
from model_export.rendering.meshes import Mesh, rotation
from model_export.rendering.picking import pick

Pose = dict[str, np.ndarray]
Ranges = dict[str, tuple[float, float]]

# Every angle has a left and a right value; those of the trunk and head use the first.
# At zero a person stands straight, arms down. `pitch` tips the whole body forward, after `roll`
# has turned it about its own long axis.
_AT_EASE: Ranges = {
    "pitch": (-2, 3), "roll": (0, 0), "bend": (-4, 12), "twist": (-15, 15), "lean": (-5, 5),
    "nod": (-10, 30), "turn": (-40, 40),
    "hip": (-8, 12), "straddle": (0, 8), "knee": (0, 14), "ankle": (-4, 4),
    "shoulder": (-12, 20), "spread": (6, 16), "inward": (0, 50), "elbow": (5, 40),
}  # fmt: skip
_BUSY_ARMS: Ranges = {"shoulder": (-10, 55), "spread": (5, 28), "elbow": (30, 125)}
_FLUNG_ARMS: Ranges = {
    "shoulder": (-8, 10),
    "spread": (5, 150),
    "inward": (70, 100),
    "elbow": (0, 100),
}
_FLAT: Ranges = {"bend": (-4, 8), "lean": (-15, 15), "nod": (-10, 15), "turn": (-70, 70)}
_POSES: dict[str, Ranges] = {
    "standing": {},
    "standing-busy": _BUSY_ARMS,
    "standing-reaching": {"shoulder": (0, 150), "spread": (5, 45), "elbow": (0, 70)},
    "bending": {
        "pitch": (20, 65), "bend": (15, 45), "hip": (10, 25), "knee": (10, 40),
        "shoulder": (25, 90),
    },
    "crouching": {
        "pitch": (10, 35), "bend": (15, 40), "hip": (75, 100), "knee": (120, 150),
        "straddle": (3, 22), "ankle": (-35, -20), "shoulder": (25, 75), "elbow": (10, 90),
    },
    "crouching-kneeling": {
        **_BUSY_ARMS, "pitch": (0, 25), "bend": (0, 35), "hip": (0, 12), "knee": (92, 105),
        "ankle": (20, 60),
    },
    "sitting-chair": {
        **_BUSY_ARMS, "pitch": (-22, 10), "bend": (0, 35), "hip": (78, 95), "knee": (55, 105),
        "straddle": (-3, 18),
    },
    "sitting-floor": {
        "pitch": (-35, -5), "bend": (10, 45), "hip": (90, 98), "knee": (0, 25), "straddle": (0, 25),
        "shoulder": (-45, 45),
    },
    "sitting-hugging": {
        "pitch": (-35, -15), "bend": (25, 50), "hip": (130, 145), "knee": (95, 125),
        "straddle": (0, 25), "shoulder": (30, 65), "elbow": (20, 80),
    },
    "crawling": {
        "pitch": (68, 85), "hip": (-20, 25), "knee": (80, 105), "ankle": (30, 60), "nod": (-50, 0),
        "shoulder": (70, 105), "elbow": (0, 35),
    },
    "lying-back": {
        **_FLAT, **_FLUNG_ARMS, "pitch": (-90, -87), "hip": (88, 93), "straddle": (0, 20),
        "ankle": (10, 40),
    },
    "lying-resting": {
        **_FLAT, "pitch": (-90, -78), "hip": (115, 140), "knee": (60, 105), "inward": (40, 90),
        "elbow": (0, 110), "ankle": (20, 40),
    },
    "lying-front": {
        **_FLAT, **_FLUNG_ARMS, "pitch": (88, 91), "hip": (-92, -85), "knee": (0, 30),
        "straddle": (0, 22), "ankle": (40, 65),
    },
    "lying-side": {
        **_FLAT, "pitch": (87, 91), "roll": (70, 105), "hip": (0, 55), "knee": (5, 80),
        "straddle": (-5, 1), "shoulder": (10, 130), "spread": (-10, 5), "elbow": (10, 110),
        "ankle": (10, 40),
    },
    "lying-curled": {
        "pitch": (87, 91), "roll": (80, 100), "bend": (20, 50), "hip": (55, 110), "knee": (75, 130),
        "straddle": (-5, 1), "shoulder": (30, 90), "spread": (-10, 5), "elbow": (60, 135),
    },
}  # fmt: skip
POSE_NAMES = ("walking", "running", *_POSES)


def random_pose(name: str, rng: np.random.Generator) -> Pose:
    """One of the many poses that go by this name."""
    if name in ("walking", "running"):
        return Gait.random(rng, running=name == "running").pose(rng.random())
    pose = {joint: rng.uniform(*span, 2) for joint, span in (_AT_EASE | _POSES[name]).items()}
    if pose["roll"][0]:
        pose["roll"] *= pick(rng, [-1, 1])
    else:
        # The tables give thighs against the vertical, which keeps feet and knees on the floor.
        pose["hip"] += pose["pitch"][0]
    return pose


@dataclass(frozen=True)
class Gait:
    """One person's way of walking. An arm that carries something does not swing."""

    stance: Pose
    stride_degrees: float
    arm_swing_degrees: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator, *, running: bool = False) -> "Gait":
        """A walk, or a run."""
        stance = random_pose("standing", rng)
        stance.update(hip=np.full(2, 3.0), knee=np.full(2, 4.0), straddle=rng.uniform(-1, 3, 2))
        stance.update(twist=np.zeros(2), shoulder=rng.uniform(-5, 5, 2))
        if running:
            stance.update(pitch=rng.uniform(5, 15, 2), elbow=rng.uniform(70, 105, 2))
            return cls(stance, rng.uniform(28, 38), np.full(2, 35.0))
        carrying = rng.random(2) < 0.2
        stance["elbow"] = np.where(carrying, rng.uniform(70, 130), stance["elbow"] * 0.7)
        return cls(stance, rng.uniform(16, 25), np.where(carrying, 2, rng.uniform(8, 24)))

    def pose(self, phase: float, vigour: float = 1) -> Pose:
        """`phase` counts strides of two steps. At `vigour` 0 the person stands."""
        angle = 2 * np.pi * (phase + np.array([0, 0.5]))
        forward, stride = np.sin(angle), self.stride_degrees * vigour
        swinging = np.maximum(np.cos(angle + 0.45), 0) ** 2
        changes = {
            "hip": stride * (forward + 0.2 + 0.35 * swinging),
            "knee": stride * (2.6 * swinging + 0.25),
            "ankle": -0.3 * stride * forward,
            "shoulder": -self.arm_swing_degrees * vigour * forward,
            "twist": 0.25 * stride * forward,
        }
        return {joint: start + changes.get(joint, 0) for joint, start in self.stance.items()}

    def stride_m(self, figure: Figure) -> float:
        """The ground covered in two steps."""
        leg_m = figure.body.joints["LeftUpLeg"][1] - figure.body.joints["LeftFoot"][1]
        return float(4.4 * leg_m * np.sin(np.radians(self.stride_degrees)))


def apply_pose(figure: Figure, pose: Pose) -> Mesh:
    """The figure in this pose, resting on the floor with its hips over the origin."""
    body, bends = figure.body, _joint_rotations(pose)
    straighteners = _straighteners(body.joints)
    chains = {"": np.eye(3)}
    transforms = {"": np.c_[np.eye(3), -body.joints["Hips"]]}
    for bone, parent in body.parents.items():
        chains[bone] = chains[parent] @ bends.get(bone, np.eye(3))
        if bone not in straighteners:
            straighteners[bone] = straighteners.get(parent, np.eye(3))
        turn = chains[bone] @ straighteners[bone]
        joint = transforms[parent] @ np.append(body.joints[bone], 1)
        transforms[bone] = np.c_[turn, joint - turn @ body.joints[bone]]
    stacked = np.array([transforms[bone].ravel() for bone in body.parents], np.float32)
    blended = (figure.weights @ stacked).reshape(-1, 3, 4)
    vertices = np.einsum("nij,nj->ni", blended[..., :3], figure.mesh.vertices) + blended[..., 3]
    vertices[:, 1] -= vertices[figure.mesh.faces, 1].min()
    return replace(figure.mesh, vertices=vertices)


def _joint_rotations(pose: Pose) -> dict[str, np.ndarray]:
    first = {joint: angles[0] for joint, angles in pose.items()}
    spine = rotation("yzx", first["twist"] / 3, first["lean"] / 3, first["bend"] / 3)
    neck = rotation("xy", first["nod"] / 2, first["turn"] / 2)
    bends = {"Hips": rotation("yx", first["roll"], first["pitch"]), "Neck": neck, "Head": neck}
    bends |= dict.fromkeys(("LowerBack", "Spine", "Spine1"), spine)
    for index, (side, out) in enumerate((("Left", 1), ("Right", -1))):
        at = {joint: angles[index] for joint, angles in pose.items()}
        bends[side + "UpLeg"] = rotation("zx", out * at["straddle"], -at["hip"])
        bends[side + "Leg"] = rotation("x", at["knee"])
        bends[side + "Foot"] = rotation("x", at["ankle"])
        bends[side + "Arm"] = rotation(
            "yzx", -out * at["inward"], out * at["spread"], -at["shoulder"]
        )
        bends[side + "ForeArm"] = rotation("x", -at["elbow"])
    return bends


def _straighteners(joints: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For each limb bone, the turn from its slant at rest to straight down."""
    turns = {}
    for side in ("Left", "Right"):
        for bone, end in (
            ("UpLeg", "Leg"),
            ("Leg", "Foot"),
            ("Arm", "ForeArm"),
            ("ForeArm", "Hand"),
        ):
            slant = joints[side + end] - joints[side + bone]
            axis = np.cross(slant, (0, -1, 0))
            angle = np.arctan2(np.linalg.norm(axis), -slant[1])
            turns[side + bone] = Rotation.from_rotvec(
                axis / np.linalg.norm(axis) * angle
            ).as_matrix()
        turns[side + "Foot"] = np.eye(3)
    return turns
