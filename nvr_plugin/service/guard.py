"""Who may see the page, and which requests may change anything."""

import base64
import hmac
from urllib.parse import urlsplit

from aiohttp import web

from nvr_plugin.service.settings import WebConfig, is_loopback, reveal


def check_visitor(request: web.Request, config: WebConfig) -> None:
    if is_loopback(config.host) and not _is_our_name(request.host, config):
        raise web.HTTPForbidden(text="This Host is not allowed; see web.allowed_hosts.\n")
    if request.path != "/healthz" and not _is_authorised(request, config):
        challenge = 'Basic realm="nvr-plugin", charset="UTF-8"'
        raise web.HTTPUnauthorized(headers={"WWW-Authenticate": challenge})


def check_supervisor(request: web.Request, address: str) -> None:
    """By the connection's own address, since anyone can send a forwarding header."""
    if request.remote != address:
        raise web.HTTPForbidden(text="Open this page from Home Assistant.\n")


def check_origin(request: web.Request) -> None:
    """Another site cannot send our header without asking first, and we never say yes.

    `Origin` is not compared with `Host`, because proxies rewrite the one and not the other.
    """
    if request.method in ("GET", "HEAD"):
        return
    is_ours = "X-Nvr-Plugin" in request.headers
    if not is_ours or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise web.HTTPForbidden(text="Only the page itself may make changes.\n")


def _is_our_name(host: str, config: WebConfig) -> bool:
    """A hostile site can point its own name at loopback, but cannot change `Host`."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return is_loopback(name) or name in map(str.lower, config.allowed_hosts)


def _is_authorised(request: web.Request, config: WebConfig) -> bool:
    if not (password := reveal(config.password)):
        return True
    expected = b"Basic " + base64.b64encode(f"{config.username}:{password}".encode())
    given = request.headers.get("Authorization", "").encode(errors="replace")
    return hmac.compare_digest(given, expected)
