import socket

import pytest

from nvr_plugin.errors import InputError
from nvr_plugin.hosts.addresses import Address
from nvr_plugin.hosts.deepstack import DeepStackServer
from nvr_plugin.hosts.zmq_server import ZmqServer


def test_it_says_that_it_finds_people_only(server):
    assert "finds people only" in server.log.read_text()


@pytest.mark.parametrize("text", ["5000", ":5000", "localhost:5000", "127.0.0.1:5000"])
def test_no_host_means_loopback(text):
    assert Address.parse(text) == ("127.0.0.1", 5000)


@pytest.mark.parametrize("address", ["0.0.0.0:5000", "*:5000", "[::]:5000"])
def test_beyond_loopback_each_route_needs_its_guard(address):
    """Making a server only checks its settings: nothing is bound here."""
    with pytest.raises(InputError, match="needs an API key"):
        DeepStackServer(address, " ")
    with pytest.raises(InputError, match="--allow"):
        ZmqServer(f"tcp://{address}")
    assert ":5000/" in DeepStackServer(address, "key").endpoint
    assert ZmqServer(f"tcp://{address}", ["127.0.0.2"]).endpoint.endswith(":5000")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--http", "127.0.0.1"], "not an IP address and a port"),
        (["--http", "127.0.0.1:99999"], "not an IP address and a port"),
        (["--zmq", "tcp://127.0.0.1:5000", "--allow", "frigate"], "IP address or a network"),
        (["--allow", "127.0.0.2"], "guards only"),
        (["--model", "nowhere"], "nowhere"),
    ],
)
def test_bad_options(cli, words, cause):
    result = cli("serve", *words)
    assert result.exit_code and cause in result.stderr


@pytest.mark.parametrize("option", ["--http", "--zmq"])
def test_a_port_in_use_is_one_error(cli, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", option, f"127.0.0.1:{taken.getsockname()[1]}")
    assert result.exit_code == 1 and "already in use" in result.stderr


def test_a_file_at_the_sockets_path_is_kept(cli, tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("mine")
    assert "is not a socket" in cli("serve", "--zmq", f"ipc://{notes}").stderr
    assert notes.read_text() == "mine"
