"""The yardstick of `cpu`: reads and decodes each URL given, and does nothing else."""

import sys
from threading import Thread

import av


def decode(url: str) -> None:
    with av.open(url, container_options={"rtsp_transport": "tcp"}) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass


if __name__ == "__main__":
    for each in sys.argv[1:]:
        Thread(target=decode, args=(each,)).start()
