"""Model providers, behind one request and one stream of replies."""

from toolcrib.models.messages import Call, Delta, Message, Reply, Request, Role, Thought, Usage

__all__ = ["Call", "Delta", "Message", "Reply", "Request", "Role", "Thought", "Usage"]
