# @env EMAIL_SMTP_ADDR! The server: smtps://HOST:465 for TLS, or smtp://HOST:587 for STARTTLS
# @env EMAIL_SMTP_USER! The name to log in with
# @env EMAIL_SMTP_PASS! Its password
# @env EMAIL_SENDER_NAME The name that recipients see
# @env EMAIL_SENDER_ADDR The address to send from, if it is not EMAIL_SMTP_USER
# @meta confirm
import os

from _mail import compose, deliver, mailboxes


def run(recipient: str, subject: str, body: str) -> str:
    """Send an email in plain text.

    Args:
        recipient: An address, such as ada@example.com or Ada <ada@example.com>. Separate several with commas.
        subject: The subject, on one line.
        body: The text of the email.
    """
    user = os.environ["EMAIL_SMTP_USER"].strip()
    address = os.environ.get("EMAIL_SENDER_ADDR") or user
    sender = mailboxes(address, "The sender (EMAIL_SENDER_ADDR, else EMAIL_SMTP_USER)")[0]
    sender = sender._replace(name=os.environ.get("EMAIL_SENDER_NAME") or sender.name)
    mail = compose(sender, mailboxes(recipient, "The recipient"), subject, body)
    refused = deliver(mail, os.environ["EMAIL_SMTP_ADDR"], user, os.environ["EMAIL_SMTP_PASS"])
    accepted = ", ".join(address for address in mail.recipients if address not in refused)
    return " ".join([f"Sent to {accepted}.", *(f"Not sent to {address}: {why}." for address, why in refused.items())])
