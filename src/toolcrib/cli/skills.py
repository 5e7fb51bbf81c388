import os
import shlex
from pathlib import Path

import click

from toolcrib.chat.repl.names import COMMANDS
from toolcrib.chat.skills import finding, levels, publishing, signatures
from toolcrib.chat.skills import market as markets
from toolcrib.cli.add import confirm, yes_option
from toolcrib.cli.common import count, json_option, print_json, print_table, problems_as_json, say
from toolcrib.spec import CribError, Problem
from toolcrib.spec.problem import did_you_mean
from toolcrib.system.files import read_text
from toolcrib.system.snapshots import address
from toolcrib.system.trees import Tree

ENV = os.environ


@click.group()
def skills() -> None:
    """Skills are folders of instructions for `toolcrib chat`. A marketplace is a git repository with an index."""


@skills.command("list")
@click.option("--refresh", is_flag=True, help="Fetch the marketplaces' indexes first.")
@json_option
def list_(refresh: bool, as_json: bool) -> None:
    """List the skills of this folder with their trust levels, and those that your marketplaces offer."""
    unreachable = markets.refresh(ENV) if refresh else []
    found, problems = finding.find(Path.cwd(), ENV, COMMANDS)
    offered = [
        {"name": name, "url": url, **entry}
        for url, market in levels.choices(ENV).markets.items()
        for name, entry in market["skills"].items()
        if name not in found
    ]
    if as_json:
        pins = markets.pins(ENV)
        here = [s._asdict() | {"pin": pins.get(s.name) if s.origin == "installed" else None} for s in found.values()]
        print_json({"skills": here, "available": offered, "problems": problems_as_json(unreachable + problems)})
        return
    rows = [(skill.name, skill.level, skill.origin, skill.description) for skill in found.values()]
    print_table(rows + [(entry["name"], "available", entry["url"], entry["description"]) for entry in offered])
    for skill in found.values():
        if skill.note and skill.level == "community":
            say(f"{skill.name} is a community skill: {skill.note}.")
    for problem in unreachable + problems:
        say(str(problem))
    if not (found or offered):
        say(f"No skills yet. Write {finding.own_dir(ENV)}/NAME/SKILL.md, or run `toolcrib skills market URL`.")


@skills.command()
@click.argument("name")
@click.option("--from", "url", metavar="URL", default="", help="Any git repository; else your marketplaces.")
@click.option("--ref", default="", help="A branch, a tag or a commit.")
@click.option("--update", is_flag=True, help="Replace the version that is installed.")
def install(name: str, url: str, ref: str, update: bool) -> None:
    """Install a skill. Unless a key or an index that you trust vouches for it, it can only read."""
    skill = markets.install(name, ENV, url, ref=ref, update=update, reserved=COMMANDS)
    pin = markets.pins(ENV)[name]
    say(f"Installed {name} from {pin['url']} at {pin['commit'][:12]}, in {skill.folder}")
    say(f"Its level is {skill.level}: {skill.note or 'it can only read, inside the working folder'}.")


@skills.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove an installed skill."""
    markets.remove(name, ENV)
    say(f"Removed {name}.")


@skills.command()
@click.argument("skill", default=".")
@click.option("--key", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Else your usual ssh key.")
def sign(skill: str, key: Path | None) -> None:
    """Sign every file of a skill, given by its name or its folder."""
    folder, key = _folder_of(skill), key or publishing.usual_key(ENV)
    say(f"Signed {count(len(publishing.sign(folder, key, ENV)), 'file')}, in {folder / signatures.SIGNATURE}")
    public = shlex.quote(f"{str(key).removesuffix('.pub')}.pub")
    say(f"It is `signed` for whoever has run: toolcrib skills trust --key {public}")


@skills.command()
@click.argument("skill", default=".")
@click.option("--to", metavar="URL|DIR", help="The marketplace; else the only one that you have.")
@click.option("--branch", default="", help="Push to a new branch, for a pull request.")
@yes_option
def publish(skill: str, to: str | None, branch: str, yes: bool) -> None:
    """Put a skill in a marketplace and its index: as a pushed commit, or in a folder for you to commit."""
    folder, known = _folder_of(skill), list(levels.choices(ENV).markets)
    if not (target := to or (known[0] if len(known) == 1 else "")):
        raise CribError(Problem("there is no one marketplace to publish to", fix="Name it with --to URL."))

    def ask(tree: Tree, replaces: bool) -> None:
        print_table([(path, count(len(file.data), "byte")) for path, file in tree.items()])
        confirm(f"{'Replace' if replaces else 'Publish'} {folder.name} in {address(target)}?", yes)

    if publishing.is_work_tree(target) and not branch:
        publishing.publish_into(folder, Path(target), ENV)
        say(f"Put {folder.name} in {target} and its index. Commit that to share it.")
    else:
        publishing.publish_to(folder, target, branch, ENV, ask)
        say(f"Pushed {folder.name} to {address(target)}.")


@skills.command()
@click.argument("urls", nargs=-1)
@click.option("--remove", is_flag=True, help="Forget these.")
@json_option
def market(urls: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Add marketplaces to install from, without trusting them. With nothing given, list yours."""
    for url in urls:
        (markets.forget if remove else markets.follow)(url, ENV)
    known = levels.choices(ENV).markets
    if as_json:
        print_json(known)
    elif known:
        print_table([(url, count(len(m["skills"]), "skill"), "trusted" * m["trusted"]) for url, m in known.items()])
    else:
        say("You have no marketplaces.")


@skills.command()
@click.option("--index", "urls", metavar="URL", multiple=True, help="A marketplace: what it lists is `verified`.")
@click.option("--key", "keys", metavar="FILE", multiple=True, help="Public ssh keys: what they sign is `signed`.")
@click.option("--remove", is_flag=True, help="Take these back. A key may be given by its fingerprint.")
@json_option
def trust(urls: tuple[str, ...], keys: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Choose whose skills may use all tools. With nothing given, list the keys and indexes that you trust."""
    for key in keys:
        is_fingerprint = remove and key.startswith("SHA256:")
        given = {key: ""} if is_fingerprint else signatures.public_keys(read_text(Path(key)), Path(key), ENV)
        (levels.distrust_keys if remove else levels.trust_keys)(given, ENV)
    for url in urls:
        if remove:
            markets.forget(url, ENV, only_trust=True)
        else:
            markets.follow(url, ENV, trust=True)
    chosen = levels.choices(ENV)
    indexes = [url for url, market in chosen.markets.items() if market["trusted"]]
    if as_json:
        print_json({"keys": chosen.keys, "indexes": indexes})
    elif chosen.keys or indexes:
        print_table([*(("key", " ".join(key)) for key in chosen.keys.items()), *(("index", url) for url in indexes)])
    else:
        say("You trust no key and no index.")


def _folder_of(skill: str) -> Path:
    """A name means one of the listed skills, unless a folder here has that name."""
    if "/" in skill or os.path.isfile(f"{skill}/SKILL.md") or skill == ".":
        return Path(os.path.abspath(skill))
    found, problems = finding.find(Path.cwd(), ENV)
    if skill not in found:
        raise CribError(*problems, Problem(f"there is no skill {skill!r}", fix=did_you_mean(skill, found)))
    return found[skill].folder
