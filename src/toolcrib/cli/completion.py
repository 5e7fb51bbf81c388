import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and tools' names.

    \b
    eval "$(toolcrib completion bash)"      in ~/.bashrc; likewise zsh
    toolcrib completion fish | source       in config.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "toolcrib", "_TOOLCRIB_COMPLETE").source())
