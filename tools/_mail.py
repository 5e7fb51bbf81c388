"""Writing an email whose text cannot become a header, and handing it to an SMTP server once."""

import base64
import re
import smtplib
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from email import policy
from email.header import Header
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, make_msgid
from typing import NamedTuple
from urllib.parse import urlsplit

from _service import NoAnswer, ServiceError, sent_once, within

_ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]++@[\w-]++(?:\.[\w-]++)*+"
_NAME = r'(?:"(?P<quoted>[^"]*+)"|(?P<name>[^"<>@,;]*+))'
_MAILBOX = re.compile(rf"(?:{_NAME} *+<(?P<inner>{_ADDRESS})>|(?P<bare>{_ADDRESS})) *+(?:[,;] *+|\Z)")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Mailbox(NamedTuple):
    name: str
    address: str


class Mail(NamedTuple):
    sender: str
    recipients: list[str]
    content: bytes


def mailboxes(text: str, what: str) -> list[Mailbox]:
    """Read a list of addresses. The standard parser guesses at a broken one, and so could pick another recipient."""
    text, found, position = _one_line(text, what), [], 0
    with suppress(UnicodeError):
        while match := _MAILBOX.match(text, position):
            local, domain = (match["inner"] or match["bare"]).split("@")
            name = match["quoted"] or match["name"] or ""
            found.append(Mailbox(name.strip(), f"{local}@{domain.encode('idna').decode()}"))
            position = match.end()
    if not found or position < len(text):
        raise ValueError(f"{what} is not an email address: {text[position:][:100]!r}. Write it as ada@example.com.")
    return found


def compose(sender: Mailbox, recipients: Sequence[Mailbox], subject: str, body: str) -> Mail:
    message = MIMEText(re.sub(r"\r?\n", "\r\n", body), "plain", "utf-8")
    message["From"] = _written(sender)
    message["To"] = ", ".join(map(_written, recipients))
    message["Subject"] = _encoded(_one_line(subject, "The subject"))
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=sender.address.partition("@")[2])
    content = message.as_bytes(policy=policy.compat32.clone(linesep="\r\n", max_line_length=900))
    return Mail(sender.address, list(dict.fromkeys(mailbox.address for mailbox in recipients)), content)


def _one_line(text: str, what: str) -> str:
    if len(text) > 10_000:
        raise ValueError(f"{what} is longer than the limit of 10,000 characters.")
    if re.search(r"[\x00-\x08\n-\x1f\x7f\x85\u2028\u2029]", text := text.strip()):
        raise ValueError(f"{what} must be one line, with no control characters.")
    return text


def _encoded(text: str) -> str:
    """Text for a header. Where it only looks encoded, as =?...?= does, it is encoded so that it reads as written."""
    plain = text.isascii() and "=?" not in text and len(text) < 400
    return text if plain else Header(text, "utf-8").encode()


def _written(mailbox: Mailbox) -> str:
    name = _one_line(mailbox.name, "A name")
    return formataddr(mailbox) if _encoded(name) == name else f"{_encoded(name)} <{mailbox.address}>"


def deliver(mail: Mail, server: str, user: str, password: str) -> dict[str, str]:
    """Send a mail, and return why the server refused any recipient. If it refuses them all, that is an error."""
    host, port, tls = _server(server)
    try:
        smtp = within(30, host, lambda: _log_in(_connect(host, port, tls), user, password))
    except (OSError, NoAnswer) as error:
        raise ServiceError(f"Nothing was sent: cannot log in to {host}: {_reason(error)}") from None
    with sent_once():
        return within(60, host, lambda: _send(smtp, mail, host))


def _send(smtp: smtplib.SMTP, mail: Mail, host: str) -> dict[str, str]:
    with closing(smtp):
        try:
            refused = smtp.sendmail(*mail)
        except (smtplib.SMTPRecipientsRefused, smtplib.SMTPResponseException) as error:
            raise ServiceError(f"Nothing was sent: {host} refused the mail: {_reason(error)}") from None
        except OSError as error:
            raise NoAnswer(f"The connection to {host} broke: {error}") from None
        # The mail is on its way, so no farewell is awaited that could fail.
        with suppress(OSError):
            smtp.putcmd("quit")
    return {address: _said(*reply) for address, reply in refused.items()}


def _server(text: str) -> tuple[str, int, bool]:
    """The host, the port, and whether TLS starts at once."""
    with suppress(ValueError):
        url = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
        if url.hostname and url.scheme in ("", "smtp", "smtps"):
            tls = url.scheme == "smtps" or url.port == 465
            return url.hostname, url.port or (465 if tls else 587), tls
    raise ValueError("EMAIL_SMTP_ADDR must look like smtps://smtp.example.com:465 or smtp://smtp.example.com:587.")


def _connect(host: str, port: int, tls: bool) -> smtplib.SMTP:
    # Unless it is given a context, smtplib accepts any certificate.
    context = ssl.create_default_context()
    smtp = smtplib.SMTP_SSL(host, port, context=context) if tls else smtplib.SMTP(host, port)
    smtp.ehlo()
    if not tls and (smtp.has_extn("starttls") or host not in _LOOPBACK):
        smtp.starttls(context=context)
        smtp.ehlo()
    return smtp


def _log_in(smtp: smtplib.SMTP, user: str, password: str) -> smtplib.SMTP:
    if not (user + password).isascii():
        # SMTP allows UTF-8 here, but smtplib does not.
        code, words = smtp.docmd("AUTH", "PLAIN " + base64.b64encode(f"\0{user}\0{password}".encode()).decode())
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, words)
    elif smtp.has_extn("auth"):
        smtp.login(user, password)
    return smtp


def _reason(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "; ".join(f"{address}: {_said(*reply)}" for address, reply in error.recipients.items())
    return _said(error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else str(error)


def _said(code: int, words: bytes | str) -> str:
    return f"{code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"
