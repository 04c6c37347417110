"""Who may use the server: holders of its key, or else programs on this machine, but no web site."""

import hashlib
import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from facesieve.serve.replies import RequestError


@dataclass(frozen=True)
class Access:
    """The rules for a server with this key. Without one, it must listen on loopback alone."""

    api_key: str | None = field(default=None, repr=False)

    def check_host(self, headers: Headers) -> None:
        """Refuse a site that has pointed its own name at this machine, which is DNS rebinding.

        With a key any name will do, as containers and proxies need: such a site lacks the key.
        """
        name = re.sub(r":\d+$", "", headers.get("host", ""))
        if not (self.api_key or is_loopback(name.strip("[]"))):
            raise RequestError(
                "Without an API key, the server answers only as localhost, 127.0.0.1 or [::1]: "
                "use one of those, or start it with --api-key.",
                403,
            )

    def check_site(self, headers: Headers) -> None:
        """Refuse what a browser sends for a page that is not ours. Programs send neither header."""
        if "sec-fetch-site" in headers:
            is_ours = headers["sec-fetch-site"] == "same-origin"
        elif "origin" in headers:
            is_ours = headers["origin"].partition("://")[2] == headers.get("host")
        else:
            is_ours = True
        if not is_ours:
            raise RequestError("Requests from other web sites are refused.", 403)

    def check_key(self, given: str) -> None:
        """Compare digests, so that the time taken shows neither the key nor its length."""
        if self.api_key and not hmac.compare_digest(_digest(given), _digest(self.api_key)):
            raise RequestError("Incorrect api key", 401)


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogateescape")).digest()
