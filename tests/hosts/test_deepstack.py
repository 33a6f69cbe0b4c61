import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest

from benchmarks.scenes import crowded, yard
from benchmarks.serving import FORM_TYPE, HttpClient, form
from tests.hosts.pictures import CORNERS, SLACK_PX, person_picture


def encoded(picture, suffix=".jpg"):
    return cv2.imencode(suffix, picture)[1].tobytes()


def keyed(**fields):
    return form(api_key=b"key", **fields)


def png_that_claims(width, height):
    data = encoded(np.zeros((1, 1), np.uint8), ".png")
    header = data[12:16] + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


JPEG = encoded(person_picture())


@pytest.fixture
def client(server):
    with closing(HttpClient(server)) as client:
        yield client


def assert_finds_the_person(client, path="detection", data=JPEG):
    response, reply = client.post(keyed(image=data), path)
    assert reply["success"] is True and response.getheader("Content-Length")
    best = reply["predictions"][0]
    corners = [best[name] for name in ("x_min", "y_min", "x_max", "y_max")]
    assert best["label"] == "person" and best["confidence"] > 0.5
    assert corners == pytest.approx(CORNERS, abs=SLACK_PX)
    assert all(type(corner) is int for corner in corners)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".webp"])
def test_each_kind_of_picture(client, suffix):
    assert_finds_the_person(client, data=encoded(person_picture(), suffix))


def test_the_listed_model_answers(client):
    _, reply = client.post(b"api_key=key", "custom/list", "application/x-www-form-urlencoded")
    assert reply == {"success": True, "models": ["ipcam-general"]}
    assert_finds_the_person(client, "custom/ipcam-general")


def test_a_crowd_gives_the_best_twenty_in_order(client):
    crowd = encoded(next(crowded(yard(), (1280, 720), 1, people=60)))

    def scores(least):
        _, reply = client.post(keyed(image=crowd, min_confidence=least))
        return [each["confidence"] for each in reply["predictions"]]

    best = scores(b"0.1")
    assert len(best) == 20 and best == sorted(best, reverse=True)
    assert scores(b"1") == []


@pytest.mark.parametrize("shape", [(1, 1), (2, 4000), (4000, 2), (333, 77)])
def test_odd_sizes(client, shape):
    _, reply = client.post(keyed(image=encoded(np.full(shape, 90, np.uint8))))
    assert reply == {"success": True, "predictions": [], "count": 0}


BAD_REQUESTS = {
    "no key": (form(image=JPEG), 401, "api_key"),
    "wrong key": (form(api_key="kéy".encode(), image=JPEG), 401, "api_key"),
    "no picture": (keyed(), 400, "field `image`"),
    "text": (keyed(image=b"hello"), 400, "not a JPEG"),
    "cut in the header": (keyed(image=JPEG[:100]), 400, "not a JPEG"),
    "damaged": (keyed(image=png_that_claims(50, 50)), 400, "damaged"),
    "too wide": (keyed(image=png_that_claims(8193, 10)), 400, "8192"),
    "vast": (keyed(image=png_that_claims(60_000, 60_000)), 400, "8192"),
    "percent": (keyed(image=JPEG, min_confidence=b"40"), 400, "0 to 1"),
    "not a number": (keyed(image=JPEG, min_confidence=b"nan"), 400, "0 to 1"),
    "not a form": (b"\xff" * 100, 400, "well-formed"),
    "cut form": (keyed(image=JPEG)[:2000], 400, ""),
}


@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_a_bad_request_is_refused_and_the_next_works(client, name):
    body, status, words = BAD_REQUESTS[name]
    response, reply = client.post(body)
    assert (response.status, reply["success"], reply["predictions"]) == (status, False, [])
    assert words in reply["error"]
    assert_finds_the_person(client)


@pytest.mark.parametrize("path", ["face", "custom/license-plate"])
def test_what_it_cannot_do_is_refused_in_json(client, path):
    response, reply = client.post(keyed(image=JPEG), path)
    assert (response.status, reply["success"]) == (404, False)


def test_a_large_upload_is_refused_before_it_is_sent(client):
    headers = {"Content-Type": FORM_TYPE, "Content-Length": "30000001"}
    client.connection.request("POST", "/v1/vision/detection", headers=headers)
    assert client.connection.getresponse().status == 413


def test_a_large_upload_of_unstated_size_is_refused(client):
    response, reply = client.post(iter([keyed(image=bytes(30_500_000))]))
    assert response.status == 413 and "over 30 MB" in reply["error"]
    assert_finds_the_person(client)


def test_eight_clients_each_get_their_own_answer(server):
    def ask(shift):
        with closing(HttpClient(server)) as client:
            body = keyed(image=encoded(person_picture()[:, 20 * shift :]))
            return [client.post(body)[1]["predictions"][0]["x_min"] for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        for shift, lefts in enumerate(pool.map(ask, range(8))):
            assert lefts == [pytest.approx(CORNERS[0] - 20 * shift, abs=SLACK_PX)] * 5
