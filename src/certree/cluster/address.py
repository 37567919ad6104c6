"""Where a scheduler is, and how to be let in."""

from typing import Any


class Address(str):
    """The address of a Dask client's or cluster's scheduler, with its TLS settings.

    A pickle or a file gets the plain text, as those settings may hold a private key.
    """

    security: Any

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (f"{self}",)


def address_of(given: Any) -> Any:
    """Leaves anything but a client or a cluster as it is."""
    if isinstance(given, str) or not hasattr(given, "security"):
        return given
    link = getattr(given, "scheduler", None)  # which a closed client lacks
    text = getattr(given, "scheduler_address", None) or getattr(link, "address", None)
    if not isinstance(text, str):
        return given
    address = Address(text)
    address.security = given.security
    return address
