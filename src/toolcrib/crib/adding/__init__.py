"""Adding tools and agents from someone else's repository: `propose` looks, and `install` writes. Neither runs any."""

from toolcrib.crib.adding.installing import install
from toolcrib.crib.adding.proposal import Proposal, propose

__all__ = ["Proposal", "install", "propose"]
