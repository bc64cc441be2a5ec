"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class RavqbotError(Exception):
    """A fault that the user can put right. The message says what was found, what was expected and what to do.

    The command line prints it with no traceback and exits with status 1.
    """


class UsageError(RavqbotError):
    """Options or settings that cannot work, whatever the files and the board hold. Exit status 2."""


def unknown(what: str, name: str, known: Iterable[str], advice: str = "") -> UsageError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    known = sorted(known)
    close = get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return UsageError(f"There is no {what} {name!r}.{hint} Choose from: {', '.join(known)}{advice}.")
