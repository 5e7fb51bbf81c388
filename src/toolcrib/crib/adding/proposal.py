"""All that an `add` would write, checked against the crib and read as a build would read it."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from toolcrib.crib.adding.clashes import clashes, holds
from toolcrib.crib.adding.offer import Offer, label_of, name_of
from toolcrib.crib.plan import Plan, make_plan
from toolcrib.crib.selection import name_problem
from toolcrib.crib.shelf import Shelf
from toolcrib.languages import Site
from toolcrib.spec import CribError, Problem, Tool
from toolcrib.system import snapshots, trees
from toolcrib.system.files import STOCK
from toolcrib.system.trees import File, Tree


class Proposal(NamedTuple):
    url: str
    commit: str
    items: dict[str, Tree]
    """What is new, each with its files by their paths in the crib."""
    chosen: list[str]
    """Those to switch on. The others are there because these need them."""
    summaries: dict[str, list[str]]
    """For each new tool and agent, what it says that it does, and then what it would use."""
    left_out: dict[str, str]

    @property
    def trust_patterns(self) -> list[str]:
        return [label_of(item) + ":*" * item.startswith("agents/") for item in self.summaries]


def propose(site: Site, url: str, names: Sequence[str], ref: str = "") -> Proposal:
    """The tools and agents with these names, or all. Anything that stands in the way of any of them is an error."""
    shelf = Shelf(site.root)
    with snapshots.fetched(url, ref, site.env) as snapshot:
        offer = Offer(snapshot, shelf)
        if not (everything := offer.tools + offer.agents):
            raise CribError(f"{snapshot.url} has no script in tools/, and no agents/NAME/index.yaml")
        wanted = list(dict.fromkeys(map(offer.named, names))) or everything
        files = offer.with_needs(wanted)
    left_out = {item: "the stock has its own" for item in files if _is_stock(item, files[item], offer)}
    files = {item: tree for item, tree in files.items() if item not in left_out}
    problems = [Problem(f"{item} would take the place of the stock's") for item in wanted if names and item in left_out]
    left_out |= {item: "it is already here" for item, tree in files.items() if holds(site.root, tree)}
    items = {item: tree for item, tree in files.items() if item not in left_out}
    if problems := problems + list(clashes(shelf, items)):
        raise CribError(*problems, _nothing_added())
    plan = _rehearse(files, [item for item in files if item in everything], site)
    summaries = {item: lines for item, lines in _summaries(plan).items() if item in items}
    chosen = [item for item in items if item in wanted or item in offer.agents]
    return Proposal(snapshot.url, snapshot.commit, items, chosen, summaries, left_out)


def _is_stock(item: str, files: Tree, offer: Offer) -> bool:
    """A repository may also keep a copy of one of our helpers."""
    return offer.has_stock_name(item) or (name_of(item).startswith("_") and holds(STOCK, files))


def _rehearse(files: dict[str, Tree], callables: list[str], site: Site) -> Plan:
    """Read the items in a crib of their own, so that what would break the next build is never added."""
    # First, since an odd name would be more than a name in a list.
    if problems := [problem for item in callables if (problem := name_problem(label_of(item), Path(item)))]:
        raise CribError(*problems, _nothing_added())
    tree = {path: File(file.data) for item in files.values() for path, file in item.items()}
    for top in ("tools", "agents"):
        names = (name_of(item) for item in callables if item.startswith(top))
        tree[f"{top}.txt"] = File("\n".join(names).encode())
    with tempfile.TemporaryDirectory(prefix="toolcrib-") as scratch:
        trees.write_folder(root := Path(scratch).resolve() / "crib", tree)
        (root / "tools").mkdir(exist_ok=True)
        for own in site.root.glob("tools/*"):  # An agent may list a tool that it expects its user to have.
            if not (link := root / "tools" / own.name).exists():
                link.symlink_to(own)
        plan = make_plan(Site(root, {**site.env, "XDG_CACHE_HOME": scratch}), connect=False)
    if plan.failed:
        errors = (problem for problem in plan.problems if not problem.warning)
        raise CribError(*(p._replace(path=p.path and _within(p.path, root)) for p in errors), _nothing_added())
    return plan


def _summaries(plan: Plan) -> dict[str, list[str]]:
    summaries = {f"tools/{tool.source.name}": [tool.description, *_uses([tool])] for tool in plan.tools}
    for agent in plan.agents:
        tools = [*agent.tools, *agent.hidden]
        lines = [agent.description, _listing("tools", map(_origin, tools)), _listing("documents", agent.documents)]
        summaries[f"agents/{agent.name}"] = [*lines, *_uses(tools)]
    return {item: [first.partition("\n")[0], *filter(None, rest)] for item, (first, *rest) in summaries.items()}


def _uses(tools: Sequence[Tool]) -> list[str]:
    return [
        _listing("variables", (v.name for tool in tools for v in tool.meta.env if v.name != "LLM_OUTPUT")),
        _listing("programs", (program for tool in tools for program in tool.meta.programs)),
        "Python packages, which a build installs once you trust it" * any("environment" in t.details for t in tools),
    ]


def _origin(tool: Tool) -> str:
    is_renamed = tool.source.parent.name == "tools" and tool.source.stem != tool.name
    return f"{tool.name} (really {tool.source.stem})" if is_renamed else tool.name


def _listing(title: str, names: Iterable[str]) -> str:
    return f"{title}: {', '.join(unique)}" if (unique := dict.fromkeys(names)) else ""


def _within(path: Path, root: Path) -> Path:
    return path.relative_to(root) if path.is_relative_to(root) else path


def _nothing_added() -> Problem:
    return Problem("Nothing was added.", fix="To add the others, name them: toolcrib add URL NAME...")
