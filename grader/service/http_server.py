"""Opens the port, and serves the web application until a signal says to stop."""

import ipaddress
import signal
import socket
import threading

import uvicorn
from fastapi import FastAPI

from grader.errors import UsageError
from grader.service.logs import log
from grader.service.settings import Settings

_DRAIN_SECONDS = 60  # after this, checks that still wait are refused
_SHUTDOWN_SECONDS = 120  # this ends a request that never arrives whole


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        app = self.config.app
        assert isinstance(app, FastAPI)
        timer = threading.Timer(_DRAIN_SECONDS, app.state.refuse_waiting)
        timer.start()
        try:
            await super().shutdown(sockets)
        finally:
            timer.cancel()


def listen(host: str, port: int) -> socket.socket:
    """Opens the port. One that is taken or forbidden is a usage error."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def is_loopback(listener: socket.socket) -> bool:
    """Whether only this machine can connect."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(app: FastAPI, listener: socket.socket, settings: Settings) -> None:
    """Serves until SIGINT or SIGTERM, then lets the requests in flight finish."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = _Server(config)
    # Uvicorn raises the signal again once it is done, which would skip our own shutdown.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    host, port = listener.getsockname()[:2]
    log.info("serving", url=f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    server.run([listener])
