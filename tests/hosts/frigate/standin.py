"""The little of Frigate that the plugin touches. test_real_app.py uses the real one."""

from multiprocessing import Process
from types import SimpleNamespace

from pydantic import BaseModel, ConfigDict

VERSION = "0.18.0-abc"


class DetectionApi:
    def __init__(self, detector_config):
        self.detector_config = detector_config


class BaseDetectorConfig(BaseModel):
    model_config = ConfigDict(extra="allow", protected_namespaces=())

    model: object = None
    model_path: str | None = None


class FrigateConfig:
    def __init__(self, entry_class, entry, labels_by_camera, other_detectors):
        self.objects = SimpleNamespace(track=["person"])
        self.cameras = {name: _camera(name, labels) for name, labels in labels_by_camera.items()}
        kinds = [*other_detectors, *([entry["type"]] if entry else [])]
        self.detectors = {kind: SimpleNamespace(type=kind, model_path=f"/{kind}") for kind in kinds}
        for key, detector in self.detectors.items():
            if key == "nvr_plugin":
                detector = self.entry = entry_class.model_validate(entry)
            self.detectors[key], self.labels_from = detector, detector.model_path


def _camera(name, labels):
    return SimpleNamespace(
        name=name,
        frame_shape=(180, 240),
        frame_shape_yuv=(270, 240),
        detect=SimpleNamespace(enabled=True),
        objects=SimpleNamespace(track=labels, filters={}, model_fields_set={"track"}),
        onvif=SimpleNamespace(autotracking=SimpleNamespace(enabled_in_config=False)),
    )


STOCK_PERSON = ("person", 0.8, (200, 0, 220, 50), 1000, 0.4, (0, 0, 320, 320))
STOCK_CAR = ("car", 0.9, (0, 0, 80, 40), 3200, 2.0, (0, 0, 320, 320))


def detect(detect_config, object_detector, frame, model_config, region, objects_to_track, filters):
    object_detector.crops += 1
    return [each for each in (STOCK_PERSON, STOCK_CAR) if each[0] in objects_to_track]


def get_cluster_candidates(frame_shape, min_region, boxes):
    return [[index] for index in range(len(boxes))]


def is_object_filtered(obj, objects_to_track, object_filters):
    return obj[3] < object_filters.get("min_area", 0)


def distance(detection, estimate):
    return 0.5


class NorfairTracker:
    def __init__(self, config, frames):
        self.camera_config, self.received = config, []
        self.frame_manager = SimpleNamespace(get=lambda name, shape: frames[name].reshape(shape))

    def match_and_update(self, frame_name, frame_time, detections):
        self.received.append(detections)


class CameraTracker(Process):
    def __init__(self, config, frames):
        super().__init__(name=config.name)
        self.config, self.frames, self.crops = config, frames, 0

    def __getstate__(self):
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def run(self):
        camera = self.config
        self.tracker = NorfairTracker(camera, self.frames)
        for index, frame in enumerate(self.frames):
            regions = get_cluster_candidates(camera.frame_shape, 320, [STOCK_CAR[2]])
            detections = [
                each
                for region in (regions if camera.detect.enabled else [])
                for each in detect(None, self, frame, None, region, camera.objects.track, {})
            ]
            self.tracker.match_and_update(index, 1e9 + index / 5, detections=detections)
