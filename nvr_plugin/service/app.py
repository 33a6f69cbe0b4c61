"""Runs the cameras, the publisher and the page until told to stop."""

import threading
from contextlib import ExitStack

from nvr_plugin.errors import InputError
from nvr_plugin.service.config_file import ConfigFile
from nvr_plugin.service.runtime import Runtime, Share
from nvr_plugin.service.supervisor import Ingress


def run_service(
    share: Share,
    file: ConfigFile,
    stop: threading.Event,
    reload: threading.Event | None = None,
    ingress: Ingress | None = None,
) -> None:
    """Until `stop` is set, or every source is a file that has ended. A failure is an InputError."""
    with ExitStack() as stack:
        runtime = Runtime(share, stack)
        with runtime.lock:  # an early save waits for the start
            if share.config.web or ingress:
                # Imported late: without the page, its libraries cost no memory.
                from nvr_plugin.service.web import LivePage

                stack.enter_context(LivePage(runtime, file, ingress).serving())
            runtime.start()
        stack.callback(runtime.stop)
        while runtime.keep_house() and not stop.wait(0.5):
            if reload and reload.is_set():
                reload.clear()
                file.reload(runtime)
    if runtime.publisher.failure:
        raise InputError(runtime.publisher.failure)
    if failed := [camera.name for camera in runtime.cameras if camera.has_failed]:
        raise InputError(f"an error stopped the work on {', '.join(failed)}; the log has it")
