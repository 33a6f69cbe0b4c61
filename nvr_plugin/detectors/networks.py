"""Running ONNX files. Cameras that use the same file share one copy of it."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from nvr_plugin.detectors.settings import Backend
from nvr_plugin.errors import InputError
from nvr_plugin.vision.frames import Floats

SHIPPED_MODELS = Path(__file__).parent.parent / "models"

Network = Callable[[np.ndarray], Floats]  # one input to the first output; any thread may call it


def load_network(path: Path, backend: Backend) -> Network:
    try:
        return _load(path.resolve(), path.stat().st_mtime_ns, backend)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from None


@lru_cache(maxsize=16)
def _load(path: Path, modified_ns: int, backend: Backend) -> Network:
    data = path.read_bytes()
    try:
        return _in_opencv(data) if backend == "opencv" else _in_onnxruntime(data)
    except Exception as error:  # the runtimes' errors share no narrower base
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"{path} is not a model that {backend} can run: {cause}") from None


def _in_onnxruntime(data: bytes) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of region
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    source, wanted = session.get_inputs()[0].name, [session.get_outputs()[0].name]
    return lambda batch: session.run(wanted, {source: batch})[0]


def _in_opencv(data: bytes) -> Network:
    net, lock = cv2.dnn.readNetFromONNX(np.frombuffer(data, np.uint8)), threading.Lock()

    def run(batch: np.ndarray) -> Floats:
        with lock:
            net.setInput(batch)
            return net.forward().copy()

    return run
