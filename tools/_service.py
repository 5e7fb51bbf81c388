"""What every call to an outside service needs: a limit on its time, and errors that hold no key."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import quote, quote_plus

T = TypeVar("T")

_SECRET_NAME = re.compile(r"KEY|TOKEN|PASS|SECRET|_API_ID")


class ServiceError(Exception):
    """A service failed or refused."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class NoAnswer(ServiceError):
    """The service may have acted on the request, but did not say so in a way that we can read."""


@contextmanager
def sent_once() -> Iterator[None]:
    """Tell the model when a message may have gone out after all, so that it does not send a second."""
    try:
        yield
    except NoAnswer as error:
        advice = "The message may have been sent. Do not send it again unless the user has checked."
        raise ServiceError(f"{str(error).rstrip('.')}. {advice}") from None


def without_secrets(text: str) -> str:
    """Blank out the environment's keys, which services like to quote back when they refuse one."""
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        # Anything shorter is a switch, such as 1 or true, and blanking it would garble the message.
        if len(secret) > 5:
            for spelling in (secret, quote(secret, errors="replace"), quote_plus(secret, errors="replace")):
                text = text.replace(spelling, "***")
    return text


def number(variable: str, default: float) -> float:
    """A setting that must be a positive number."""
    text = os.environ.get(variable, "").strip()
    if text and not (re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text) and float(text)):
        raise ValueError(f"{variable} is {text!r}. Set it to a number above 0.")
    return float(text or default)


def within(seconds: float, host: str, work: Callable[[], T]) -> T:
    """Give up on `work` after so many seconds in all, or after WEB_TIMEOUT if that is set.

    A socket's own timeout covers neither the name look-up nor a reply that drips in a byte at a time.
    """
    seconds = number("WEB_TIMEOUT", seconds)
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise NoAnswer(f"{host} did not answer within {seconds:g} seconds.")
    return outcome.result()
