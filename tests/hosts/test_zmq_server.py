import json
from contextlib import closing

import numpy as np
import pytest
import zmq

from benchmarks.serving import ZmqClient, serving
from tests.hosts.pictures import assert_finds_the_person, person_picture

TENSOR = person_picture()[None, ..., ::-1]


def header(**fields):
    return json.dumps(fields).encode()


@pytest.fixture
def client(server):
    with closing(ZmqClient(server.zmq_endpoint)) as client:
        yield client


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2), (1, 2, 0, 3), (1, 2, 3, 0)])
@pytest.mark.parametrize("unit", [np.uint8(1), np.float32(1), np.float32(1 / 255)])
def test_each_of_frigates_layouts_and_types(client, axes, unit):
    assert_finds_the_person(client.detect(TENSOR.transpose(axes) * unit))


def test_an_offered_model_is_acknowledged_and_never_written(client, server):
    name = str(server.log.with_name("model.onnx"))
    (asked,) = client.ask(header(model_request=True, model_name=name))
    (offered,) = client.ask(header(model_data=True, model_name=name), b"weights")
    assert json.loads(asked)["model_available"] and json.loads(offered)["model_loaded"]
    assert list(server.log.parent.rglob("*")) == [server.log]


BAD_MESSAGES = {
    "empty": ([b""], "header"),
    "not JSON": ([b"\xff\x00", b"x"], "header"),
    "a list": ([b"[1]", b"x"], "header"),
    "tensor first": ([TENSOR.tobytes()], "short JSON header"),
    "no tensor": ([header(shape=[1, 2, 2, 3])], "two parts"),
    "too few bytes": ([header(shape=[1, 320, 320, 3]), b"abc"], "3 bytes"),
    "negative side": ([header(shape=[1, -1, 1, 3]), b"abc"], "shape"),
    "objects": ([header(shape=[1, 1, 1, 3], dtype="object"), bytes(24)], "dtype"),
    "two pictures": ([header(shape=[2, 4, 4, 3]), bytes(96)], "not one picture"),
    "flat": ([header(shape=[12]), bytes(12)], "not one picture"),
    "too wide": ([header(shape=[1, 1, 8193, 3]), bytes(3 * 8193)], "8192"),
    "over 30 MB": ([header(shape=[1, 3200, 3200, 3]), bytes(3 * 3200**2)], "30 MB"),
    "NaN": ([header(shape=[1, 2, 2, 3], dtype="float32"), b"\xff" * 48], "not numbers"),
}


@pytest.mark.parametrize("name", BAD_MESSAGES)
def test_a_bad_message_gets_an_empty_table_and_the_next_works(client, name):
    parts, words = BAD_MESSAGES[name]
    described, table = client.ask(*parts)
    described = json.loads(described)
    assert words in described.pop("error")
    assert described == {"shape": [20, 6], "dtype": "float32"} and table == bytes(480)
    assert_finds_the_person(client.detect(TENSOR))


def test_only_allowed_addresses_are_answered(tmp_path):
    with serving(tmp_path, "--allow", "127.0.0.2") as server:
        from_allowed = server.zmq_endpoint.replace("//", "//127.0.0.2:0;")
        with closing(ZmqClient(from_allowed)) as client:
            assert_finds_the_person(client.detect(TENSOR))
        with closing(ZmqClient(server.zmq_endpoint, seconds=1)) as client, pytest.raises(zmq.Again):
            client.detect(TENSOR)
    assert server.process.returncode == 0
