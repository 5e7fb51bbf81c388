# @meta confirm
# @meta no-secrets
# @meta require-tools pwsh
# @meta example {"command": "(1..4 | Measure-Object -Sum).Sum"} => 10

from _process import execute

# Left to itself, PowerShell carries on after an error, and then exits with 0.
RUN_INPUT = """
$ErrorActionPreference = 'Stop'
$PSStyle.OutputRendering = 'PlainText'
& ([scriptblock]::Create([Console]::In.ReadToEnd())) | Out-String -Stream -Width 200
exit $LASTEXITCODE
"""


def run(command: str) -> None:
    """Run PowerShell commands in the working folder, and return their output. The first error stops them.

    Args:
        command: The commands, which may have several lines.
    """
    execute("pwsh", "-NoProfile", "-NonInteractive", "-Command", RUN_INPUT, script=command)
