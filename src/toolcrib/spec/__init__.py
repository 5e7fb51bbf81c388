"""The words that every package shares. Nothing here reads or writes anything.

Records are NamedTuples because a call with no host loads them, and `dataclasses` alone would add a fifth to its time.
"""

from toolcrib.spec.agent import Agent, AgentVariable
from toolcrib.spec.problem import CribError, Problem
from toolcrib.spec.result import Attachment, Outcome, Result
from toolcrib.spec.tool import Example, Json, Meta, Tool, Variable, object_schema

__all__ = [
    "Agent",
    "AgentVariable",
    "Attachment",
    "CribError",
    "Example",
    "Json",
    "Meta",
    "Outcome",
    "Problem",
    "Result",
    "Tool",
    "Variable",
    "object_schema",
]
