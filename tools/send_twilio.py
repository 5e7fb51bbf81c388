# @env TWILIO_ACCOUNT_SID! The account's SID, which starts with AC
# @env TWILIO_AUTH_TOKEN! Its auth token
# @env TWILIO_FROM_NUMBER! The number to send from, or the SID of a messaging service
# @env TWILIO_BASE_URL=https://api.twilio.com
# @meta confirm
import os
import re

from _http import endpoint, post
from _service import sent_once


def run(to_number: str, message: str) -> str:
    """Send a text message by SMS or WhatsApp.

    Args:
        to_number: The number with its country code, such as +14155550123. For WhatsApp: whatsapp:+14155550123.
        message: The text, of at most 1600 characters.
    """
    # A missing country code is not guessed, or the message could reach a stranger.
    to = re.fullmatch(r"([a-z]+:)?\+[1-9][0-9]{5,14}", re.sub(r"[ ().-]", "", to_number.replace("(0)", "")).lower())
    if not to:
        raise ValueError(f"{to_number!r} is not a number with + and its country code, such as +14155550123.")
    if not message.strip() or len(message) > 1600:
        raise ValueError(f"The message has {len(message)} characters. It must have some text, and at most 1600.")
    account, token = os.environ["TWILIO_ACCOUNT_SID"].strip(), os.environ["TWILIO_AUTH_TOKEN"].strip()
    form = {"To": to[0], "Body": message, **_sender(channel=to[1] or "")}
    url = endpoint("TWILIO_BASE_URL", f"/2010-04-01/Accounts/{account}/Messages.json")
    with sent_once():
        receipt = post(url, data=form, basic=(account, token), tries=1).json()
        return f"Twilio accepted message {receipt['sid']} for {to[0]}. Its status is: {receipt['status']}."


def _sender(channel: str) -> dict[str, str]:
    sender = os.environ["TWILIO_FROM_NUMBER"].strip().rpartition(":")[2]
    return {"MessagingServiceSid": sender} if re.fullmatch(r"MG\w{32}", sender) else {"From": channel + sender}
