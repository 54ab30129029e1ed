"""Tells clients apart by their network address."""

import ipaddress

from fastapi import Request


def client_of(request: Request) -> str:
    """The client's address, or for IPv6 its /64 network, since one home has all of that."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
