import pytest

from benchmarks.serving import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`nvr-plugin serve` on loopback, started in an empty folder."""
    with serving(tmp_path_factory.mktemp("serve"), "--api-key", "key") as server:
        yield server
