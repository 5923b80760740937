"""Which reader ids a browser may speak for, and which address it has."""

import hmac
import os
import re
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from schemas.reader_events import is_anonymous


def may_speak_for(reader: str, signature: str | None) -> bool:
    """An anonymous id is too long to guess. Any other needs the signature that the site's server made."""
    if is_anonymous(reader):
        return True
    if not (key := os.environ.get("SEEALSO_SIGNING_KEY")) or not signature:
        return False
    expected = hmac.new(key.encode(), reader.encode(), "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.lower().encode())


def visitor_address(
    peer: str, forwarded_for: Sequence[str], proxies: Sequence[IPv4Network | IPv6Network]
) -> str:
    """The nearest hop that is not a trusted proxy. Hops before it are only the visitor's own word."""
    hops = [hop.strip() for header in forwarded_for for hop in header.split(",")]
    address = _parsed(peer)
    while (
        address and hops and any(address in proxy for proxy in proxies) and (earlier := _parsed(hops.pop()))
    ):
        address = earlier
    # One IPv6 connection has a whole /64 to choose from.
    return str(ip_network((address, 64), strict=False) if isinstance(address, IPv6Address) else address)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    with_port = re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", text)
    try:
        address = ip_address(with_port[1] or with_port[2] if with_port else text)
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
