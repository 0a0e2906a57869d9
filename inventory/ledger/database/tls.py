"""How far a database URL trusts its server. No option that asks for a check is ever dropped."""

import ssl
from pathlib import Path

from inventory import settings
from inventory.settings import SetupError

_OPTIONAL = ("disable", "allow", "prefer")
_UNCHECKED = ("require", "no-verify")
_CHECKED = ("verify-ca", "verify-full")
_MODES = (*_OPTIONAL, *_UNCHECKED, *_CHECKED)
_VERSIONS = ("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3")
_CHOICES = {
    "sslmode": _MODES,
    "ssl": ("true", "1", "false", "0", *_MODES),
    "channel_binding": ("disable", "prefer", "require"),
    "ssl_min_protocol_version": _VERSIONS,
    "ssl_max_protocol_version": _VERSIONS,
}
_SYSTEM = "system"


def settle(given: dict[str, str]) -> ssl.SSLContext | None:
    """Leaves the URL's options as asyncpg takes them. Gives a context if it cannot make its own."""
    for name, choices in _CHOICES.items():
        if given.get(name, choices[0]) not in choices:
            raise _refusal(f"{name} must be one of {', '.join(choices)}")
    if mode := _mode(given):
        given["sslmode"] = mode
    chosen = settings.libpq_tls() | given
    mode, root = chosen.get("sslmode"), chosen.get("sslrootcert")
    by_system = root == _SYSTEM or (mode in _CHECKED and not root)
    if by_system or mode in ("require", *_CHECKED):
        for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
            if given.get(name, _SYSTEM) != _SYSTEM and not _is_readable(given[name]):
                raise _refusal(f"{name} names no file that can be read")
    return _trusting_the_system(chosen) if by_system else None


def _mode(given: dict[str, str]) -> str | None:
    flag, binding = given.pop("ssl", None), given.pop("channel_binding", None)
    mode = given.get("sslmode") or (flag if flag in _MODES else None)
    if flag in ("true", "1"):
        if mode in _OPTIONAL:
            raise _refusal(f"ssl=true contradicts sslmode={mode}")
        mode = mode or "verify-full"
    # asyncpg lacks channel binding. Checking the certificate keeps out the same impostor.
    if binding == "require" and mode not in _CHECKED:
        if mode in ("disable", "no-verify"):
            raise _refusal(f"channel_binding=require contradicts sslmode={mode}")
        mode = "verify-full"
    return "require" if mode == "no-verify" else mode


def _trusting_the_system(chosen: dict[str, str]) -> ssl.SSLContext:
    """It always checks the host's name, since those authorities sign for anybody's."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if version := chosen.get("ssl_min_protocol_version"):
        context.minimum_version = ssl.TLSVersion[version.replace(".", "_")]
    if version := chosen.get("ssl_max_protocol_version"):
        context.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
    try:
        if "sslcrl" in chosen:
            context.load_verify_locations(chosen["sslcrl"])
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
        if "sslcert" in chosen:
            password = chosen.get("sslpassword", "")
            context.load_cert_chain(chosen["sslcert"], chosen.get("sslkey"), password)
    except OSError as error:
        raise _refusal(f"sslcert, sslkey or sslcrl cannot be loaded ({error.strerror})") from None
    return context


def _is_readable(path: str) -> bool:
    try:
        Path(path).open("rb").close()
    except OSError:
        return False
    return True


def _refusal(reason: str) -> SetupError:
    return SetupError(f"In INVENTORY_DATABASE_URL, {reason}.")
