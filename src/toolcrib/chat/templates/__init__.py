"""Templates: `@name` brings in a file, a tool or a model, and processors change what it brings."""

from toolcrib.chat.templates.values import Model, Offer, Processor, Resolver, Value

__all__ = ["Model", "Offer", "Processor", "Resolver", "Value"]
