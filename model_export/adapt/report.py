"""The report: one HTML file with the figures, and pictures to check them by."""

import base64
from collections.abc import Sequence
from html import escape

import cv2
import numpy as np

from model_export.adapt.comparison import Result, labels_of, table
from model_export.adapt.holding import Split
from model_export.adapt.labelling import Example, spread
from nvr_plugin import People
from nvr_plugin.drawing import CONFIRMED, UNCONFIRMED, Colour, draw_boxes
from nvr_plugin.evaluation.matching import match_frame
from nvr_plugin.evaluation.metrics import WORKING_SCORE
from nvr_plugin.vision.boxes import corner_array

_WIDTH_PX = 640
_COMPARED, _TAUGHT = 6, 12
_IGNORED: Colour = (255, 120, 255)
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="format-version" content="1">
<meta name="viewport" content="width=device-width"><title>Adapting to one camera</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 80em; margin: auto; padding: 1em }}
th, td {{ padding: .1em 1.5em .1em 0; text-align: left }}
pre {{ background: #eee; padding: .5em; overflow: auto }}
section {{ display: grid; grid-template-columns: repeat(3, 1fr); gap: .6em }}
figure {{ margin: 0; font-size: 85%; overflow-wrap: anywhere }} img {{ width: 100% }}
</style>
<h1>Adapting to one camera</h1>
<pre>{verdict}</pre>
<table><tr><th><th>Old<th>New{rows}</table>
<p>The held-back stretch has {held} model-labelled frames with {people} people. Its figures measure
agreement with the teacher, so check the labels too.
In the labels, green is a person, pink is ignored, and all else is nobody.
<h2>Where the models differ most</h2>
<section>{compared}</section>
<h2>Some of the {taught_count} frames that were taught</h2>
<section>{taught}</section>
</html>
"""


def report(verdict: str, split: Split, old: Result, new: Result) -> str:
    def difference(example: Example) -> int:
        return abs(_mistakes(example, old) - _mistakes(example, new))

    compared = [
        _labelled(example) + _judged(example, old, "Old") + _judged(example, new, "New")
        for example in sorted(split.held, key=difference, reverse=True)[:_COMPARED]
    ]
    return _PAGE.format(
        verdict=escape(verdict),
        rows="".join("<tr><td>" + "<td>".join(row) for row in table(old, new)),
        held=len(split.held),
        people=sum(len(example.people) for example in split.held),
        compared="".join(compared),
        taught_count=len(split.taught),
        taught="".join(map(_labelled, spread(split.taught, _TAUGHT))),
    )


def _found(example: Example, result: Result) -> tuple[np.ndarray, np.ndarray]:
    people: People = result.found[example.moment.recording, example.moment.number]
    shown = people.confidence >= WORKING_SCORE
    return people.xyxy[shown], people.confidence[shown]


def _mistakes(example: Example, result: Result) -> int:
    hits = match_frame(*_found(example, result), labels_of(example))[1]
    return int(len(example.people) + len(hits) - 2 * hits.sum())


def _labelled(example: Example) -> str:
    recording, seconds = example.moment.recording, example.moment.seconds
    layers = (corner_array(example.ignored), _IGNORED), (corner_array(example.people), CONFIRMED)
    kind = "Empty" if recording.empty else "Labels"
    return _figure(example, layers, f"{kind}: {recording.path} at {seconds:.1f} s")


def _judged(example: Example, result: Result, name: str) -> str:
    layers = [(_found(example, result)[0], UNCONFIRMED)]
    return _figure(example, layers, f"{name}: {_mistakes(example, result)} missed or false")


def _figure(example: Example, layers: Sequence[tuple[np.ndarray, Colour]], caption: str) -> str:
    zoom = _WIDTH_PX / max(example.moment.picture.shape[:2])
    canvas = cv2.resize(
        example.moment.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
    )
    for xyxy, colour in layers:
        draw_boxes(canvas, xyxy * zoom, colour)
    jpeg = cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
    return f'<figure><img alt="" src="{source}"><figcaption>{escape(caption)}</figcaption></figure>'
