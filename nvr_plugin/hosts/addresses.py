"""Where a server listens, and whether other machines can reach it there."""

import ipaddress
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from nvr_plugin.errors import InputError

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    host: str  # always an IP address, so that what is checked is what is bound
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `HOST:PORT`. Without a host it is loopback, and `*` is every interface."""
        try:
            parts = urlsplit(f"//:{text}" if text.isdigit() else f"//{text}")
            name = parts.hostname or LOOPBACK
            host = ipaddress.ip_address({"localhost": LOOPBACK, "*": "0.0.0.0"}.get(name, name))
            if not parts.port or parts.path:
                raise ValueError("no port")
        except ValueError as error:
            raise InputError(
                f"{text!r} is not an IP address and a port, such as {LOOPBACK}:5555"
            ) from error
        return cls(str(host), parts.port)

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if self.is_ipv6 else f"{self.host}:{self.port}"
