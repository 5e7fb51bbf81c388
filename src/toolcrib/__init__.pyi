from toolcrib.api import Toolbox as Toolbox
from toolcrib.api import open as open
from toolcrib.runtime.caller import Question as Question
from toolcrib.spec import CribError as CribError
from toolcrib.spec import Result as Result
from toolcrib.spec import Tool as Tool

__version__: str
