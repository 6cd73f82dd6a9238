"""Addresses that may hold a password, and the part of them that is safe to show."""

from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from cabwatch.errors import CabwatchError


@dataclass(frozen=True)
class Address:
    """A URL that prints as its scheme, host and port alone.

    Cameras and web services keep secrets in the path and the query too, so those are never shown.
    """

    url: str = field(repr=False)

    @classmethod
    def parse(cls, url: str, what: str, schemes: tuple[str, ...]) -> "Address":
        """Check a URL. The errors name `what` it is for and never repeat it."""
        address = cls(url.strip())
        try:
            scheme, host, _ = address.parts.scheme, address.host.encode("idna"), address.parts.port
        except ValueError:
            raise CabwatchError(
                f"the {what} URL has a bad host or port (in a password, write / ? # as %2F %3F %23)"
            ) from None
        if scheme not in schemes or not host:
            starts = " or ".join(f"{name}://HOST" for name in schemes)
            raise CabwatchError(f"the {what} URL must start with {starts}")
        return address

    @property
    def parts(self) -> SplitResult:
        return urlsplit(self.url)

    @property
    def host(self) -> str:
        return self.parts.hostname or ""

    @property
    def login(self) -> tuple[str, str] | None:
        if self.parts.username is None:
            return None
        return unquote(self.parts.username), unquote(self.parts.password or "")

    @property
    def without_login(self) -> str:
        return self.parts._replace(netloc=self.parts.netloc.rpartition("@")[2]).geturl()

    def __str__(self) -> str:
        # An @ after the host may end a password with a bare / in it, whose first half then reads as the host.
        doubtful = "@" in self.without_login
        return f"{self.parts.scheme}://{'...' if doubtful else self.parts.netloc.rpartition('@')[2]}"
