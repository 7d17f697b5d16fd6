"""The errors that a user can mend."""


class NegoError(ValueError):
    """Bad input. The message names the cause and, where there is one, the mend."""


def check_format_version(found: int, supported: int, path: object) -> None:
    if found > supported:
        raise NegoError(
            f"{path} has format version {found}, newer than the version {supported} that this release reads. "
            "Upgrade nego-offline."
        )
