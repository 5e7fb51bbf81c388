import asyncio
import base64
import email
import email.policy
import socket
from contextlib import ExitStack, suppress

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from tests.stock.web.loopback import KEY, Say, drip, hang_up, load

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
UNSURE = "The message may have been sent. Do not send it again"


def parsed(content):
    return email.message_from_bytes(content, policy=email.policy.default)


class Postbox:
    """What a real SMTP server was given. It knows no mailbox called nobody, and a subject can make it misbehave."""

    def __init__(self):
        self.logins, self.envelopes = [], []

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=login.password != b"wrong-password", handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        subject = parsed(envelope.content)["Subject"]
        if subject == "hang up":
            server.transport.abort()
        if subject == "stall":
            await asyncio.Event().wait()
        return "554 Looks like spam" if subject == "spam" else "250 OK"


@pytest.fixture
def postbox():
    return Postbox()


@pytest.fixture
def mailer(script, postbox, certified):
    """Starts a server, and gives send_mail set up for it."""
    with ExitStack() as stack:

        def start(security="starttls", name="127.0.0.1", **env):
            with socket.create_server(("127.0.0.1", 0)) as spare:
                port = spare.getsockname()[1]
            options = {
                "tls": {"ssl_context": certified(name), "auth_require_tls": False},
                "starttls": {"tls_context": certified(name), "require_starttls": True},
                "none": {"auth_require_tls": False},
            }[security]
            server = Controller(
                postbox, "127.0.0.1", port, authenticator=postbox.authenticate, auth_required=True, **options
            )
            server.start()
            stack.callback(server.stop)
            address = f"{'smtps' if security == 'tls' else 'smtp'}://127.0.0.1:{port}"
            return script("send_mail", **{"EMAIL_SMTP_ADDR": address, "EMAIL_SMTP_USER": "me@example.com", **env})

        yield start


@pytest.mark.parametrize("security", ["tls", "starttls", "none"])
def test_a_mail_arrives_as_it_was_written(security, mailer, postbox):
    body = "Cześć!\n.\nBcc: eve@example.com\n" + "long " * 500
    result = mailer(security, EMAIL_SENDER_NAME="Zoë, QA").run("ada@example.com", "Żółw 🐢", body)
    assert result == "Sent to ada@example.com."
    [envelope] = postbox.envelopes
    mail = parsed(envelope.content)
    assert (envelope.mail_from, envelope.rcpt_tos) == ("me@example.com", ["ada@example.com"])
    assert (mail["From"], mail["Subject"]) == ('"Zoë, QA" <me@example.com>', "Żółw 🐢")
    assert mail.get_content().replace("\r\n", "\n") == body
    assert mail["Date"] and mail["Message-ID"].endswith("@example.com>")
    assert postbox.logins == [("me@example.com", KEY)]


def test_several_recipients_of_whom_one_is_refused(mailer, postbox):
    result = mailer().run('"Lovelace, Ada" <ada@example.com>; nobody@example.com, Bo <bo@żółw.example>', "Hi", "")
    assert (
        result == "Sent to ada@example.com, bo@xn--w-uga1v8h.example. Not sent to nobody@example.com: 550 No such user."
    )
    assert postbox.envelopes[0].rcpt_tos == ["ada@example.com", "bo@xn--w-uga1v8h.example"]


@pytest.mark.parametrize(
    ("recipient", "subject", "why"),
    [("nobody@example.com", "Hi", "550 No such user"), ("ada@example.com", "spam", "554 Looks like spam")],
)
def test_a_refusal_says_that_nothing_was_sent(recipient, subject, why, mailer):
    error = mailer().error(recipient, subject, "")
    assert error.startswith("Nothing was sent") and error.endswith(why)


@pytest.mark.parametrize("subject", ["hang up", "stall"])
@pytest.mark.slow
def test_a_mail_that_may_have_gone_is_not_sent_again(subject, mailer, postbox):
    assert UNSURE in mailer("none", WEB_TIMEOUT=1).error("ada@example.com", subject, "")
    assert len(postbox.envelopes) == 1


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_the_password_is_not_given_to_a_server_with_the_wrong_certificate(security, mailer, postbox):
    assert "certificate verify failed" in mailer(security, "other.test").error("ada@example.com", "Hi", "")
    assert not postbox.logins


def test_nor_to_a_server_elsewhere_without_tls(mailer, postbox, monkeypatch):
    monkeypatch.setattr(load("_mail"), "_LOOPBACK", ())
    assert "STARTTLS extension not supported" in mailer("none").error("ada@example.com", "Hi", "")
    assert not postbox.logins


def test_a_wrong_password(mailer):
    error = mailer(EMAIL_SMTP_PASS="wrong-password").error("ada@example.com", "Hi", "")
    assert error == "Nothing was sent: cannot log in to 127.0.0.1: 535 5.7.8 Authentication credentials invalid"


def test_a_login_that_is_no_address_and_a_password_with_accents(mailer, postbox):
    tool = mailer(EMAIL_SMTP_USER="apikey", EMAIL_SMTP_PASS="hasło żółwia", EMAIL_SENDER_ADDR="bot@example.com")
    tool.run("ada@example.com", "Hi", "")
    assert (postbox.logins, postbox.envelopes[0].mail_from) == ([("apikey", "hasło żółwia")], "bot@example.com")


@pytest.fixture
def unreachable(script, closed_port):
    return script("send_mail", EMAIL_SMTP_ADDR=f"127.0.0.1:{closed_port}", EMAIL_SMTP_USER="me@example.com")


def test_a_server_that_is_down(unreachable):
    assert unreachable.error("ada@example.com", "Hi", "").startswith("Nothing was sent")


def test_a_server_that_never_greets_has_been_sent_nothing(unreachable, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("EMAIL_SMTP_ADDR", f"smtp://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("WEB_TIMEOUT", "0.1")
        assert unreachable.error("ada@example.com", "Hi", "").startswith("Nothing was sent")


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n", "\x0b", "\x85", "\u2028"])
def test_a_line_break_cannot_add_a_header(line_break, unreachable):
    added = f"{line_break}Bcc: eve@example.com"
    assert unreachable.error("ada@example.com", f"Hi{added}", "").startswith("The subject must be one line")
    assert unreachable.error(f"ada@example.com{added}", "Hi", "").startswith("The recipient must be one line")


@pytest.mark.parametrize("recipient", ["", "Ada", "ada@", "a@x.example b@x.example", "a@x.example <b@x.example>"])
def test_a_broken_address_is_not_guessed_at(recipient, unreachable):
    assert unreachable.error(recipient, "Hi", "").startswith("The recipient is not an email address")


@given(st.text() | st.sampled_from(["=?utf-8?q?Hi=0D=0ABcc:_eve@example.com?=", "x" * 2000, "é " * 400, "a b " * 99]))
def test_any_subject_or_name_stays_text_or_is_refused(text):
    mail = load("_mail")
    sender = mail.Mailbox(text.strip(), "me@example.com")
    try:
        content = mail.compose(sender, [sender._replace(name="")], text, "").content
    except ValueError as error:
        assert "must be one line" in str(error)
        return
    message = parsed(content)
    assert message["Subject"] == text.strip()
    assert [address.addr_spec for address in message["From"].addresses] == ["me@example.com"]
    assert len(message.keys()) == 8
    assert max(map(len, content.splitlines())) < 998


@given(st.lists(st.sampled_from([*'<>"@,; .(\\é', "a", "a@b.example"])).map("".join))
def test_any_list_of_recipients_gives_plain_addresses_or_is_refused(text):
    with suppress(ValueError):
        for _, address in load("_mail").mailboxes(text, "It"):
            assert address.isascii() and address.count("@") == 1 and not set(address) & set('<>",; ')


@pytest.fixture
def twilio(script, server):
    server.will(Say({"sid": "SM1", "status": "queued"}, 201))
    return lambda sender="+15005550006", **env: script(
        "send_twilio", TWILIO_ACCOUNT_SID="AC1", TWILIO_FROM_NUMBER=sender, **env
    )


def test_a_text_message(twilio, server):
    result = twilio().run("+1 (415) 555-0123", "1+1=2 & To=żółw\n")
    assert result == "Twilio accepted message SM1 for +14155550123. Its status is: queued."
    assert server.request.path == "/2010-04-01/Accounts/AC1/Messages.json"
    assert server.request.form == {"To": "+14155550123", "From": "+15005550006", "Body": "1+1=2 & To=żółw\n"}
    assert server.request.headers["Authorization"] == "Basic " + base64.b64encode(f"AC1:{KEY}".encode()).decode()


@pytest.mark.parametrize(
    ("sender", "field", "value"),
    [
        ("+15005550006", "From", "whatsapp:+15005550006"),
        ("whatsapp:+15005550006", "From", "whatsapp:+15005550006"),
        ("MG" + "0" * 32, "MessagingServiceSid", "MG" + "0" * 32),
    ],
)
def test_whatsapp_puts_the_sender_on_the_same_channel(sender, field, value, twilio, server):
    twilio(sender).run("WhatsApp:+44 (0)20 7946 0000", "Hi")
    assert server.request.form == {"To": "whatsapp:+442079460000", "Body": "Hi", field: value}


@pytest.mark.parametrize(
    ("number", "text", "error"),
    [("4155550123", "Hi", "country code"), ("+14155550123", " ", "some text"), ("+14155550123", "x" * 1601, "1600")],
)
def test_a_bad_text_message_is_not_sent(number, text, error, twilio, server):
    assert error in twilio().error(number, text)
    assert not server.requests


@pytest.mark.parametrize("reply", [drip, hang_up, Say("", 503), Say("", 201), Say({}, 201)])
@pytest.mark.slow
def test_a_text_message_that_may_have_gone_is_not_sent_again(reply, twilio, server):
    server.will(reply)
    assert UNSURE in twilio(WEB_TIMEOUT=1 if reply is drip else 30).error("+14155550123", "Hi")
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [400, 401, 429])
def test_nor_is_one_that_was_refused(status, twilio, server):
    server.will(Say({"code": 20003, "message": f"No, {KEY}"}, status))
    error = twilio().error("+14155550123", "Hi")
    assert "No, ***" in error and UNSURE not in error
    assert len(server.requests) == 1
