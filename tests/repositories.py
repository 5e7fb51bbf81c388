"""Real git repositories and real ssh keys, made on the spot."""

from tests.support import Folder, run

AUTHOR = {f"GIT_{who}_{what}": "test@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Repository(Folder):
    def __init__(self, root, files=None, *, bare=False):
        super().__init__(root, root)
        self.url = str(root)
        self.git("init", "-b", "main", *["--bare"] * bare)
        if files:
            self.commit(files)

    def git(self, *words, **options):
        done = run(["git", "-C", self.root, *words], env=AUTHOR, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None):
        self.write(files or {}).git("add", "--all", "--force")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def commit_entry(self, *parts, text="x"):
        """Commit, beside what is there, a path that `git add` would refuse."""
        entry = f"100644 blob {self.git('hash-object', '-w', '--stdin', input=text)}"
        for depth in reversed(range(len(parts))):
            others = run(["git", "-C", self.root, "ls-tree", "HEAD:" + "/".join(parts[:depth])]).stdout.splitlines()
            lines = [line for line in others if not line.endswith(f"\t{parts[depth]}")]
            tree = self.git("mktree", input="\n".join([*lines, f"{entry}\t{parts[depth]}"]) + "\n")
            entry = f"040000 tree {tree}"
        self.git("update-ref", "HEAD", self.git("commit-tree", tree, "-m", "Odd"))


def make_key(path):
    """A private key at `path`, and its public half beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", path.name, "-f", path], check=True)
    return path


def contents(folder):
    """All that lies in a folder, to compare before and after."""
    return {str(p.relative_to(folder)): p.read_bytes() if p.is_file() else None for p in folder.rglob("*")}
