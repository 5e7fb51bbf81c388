"""What a skill's hash and signature cover, and signing by `ssh-keygen -Y`."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from toolcrib.spec import CribError, Problem
from toolcrib.system.home import Env
from toolcrib.system.programs import which
from toolcrib.system.trees import Tree

SIGNATURE = "SKILL.sig"
NAMESPACE = "toolcrib-skill"
"""Keeps a signature that was made for something else, such as a commit, from passing for one of these."""


def manifest(name: str, tree: Tree) -> bytes:
    """The skill's name, and each file's content, execute bit and path. No path holds a line break."""
    lines = [
        f"{hashlib.sha256(file.data).hexdigest()} {'x' if file.executable else '-'} {path}\n"
        for path, file in sorted(tree.items())
        if path != SIGNATURE
    ]
    return f"toolcrib skill v1 {name}\n{''.join(lines)}".encode()


def hash_of(name: str, tree: Tree) -> str:
    return f"sha256:{hashlib.sha256(manifest(name, tree)).hexdigest()}"


def sign(name: str, tree: Tree, key: Path, env: Env) -> bytes:
    done = _keygen(env, "-Y", "sign", "-n", NAMESPACE, "-f", str(key.absolute()), input=manifest(name, tree))
    if done.returncode:
        raise CribError(Problem(f"cannot sign: {done.stderr.decode(errors='replace').strip()}", key))
    return done.stdout


def signer(name: str, tree: Tree, env: Env) -> str | None:
    """The fingerprint of the key whose signature fits these files, whoever owns it."""
    with tempfile.NamedTemporaryFile() as signature:
        signature.write(tree[SIGNATURE].data.replace(b"\r\n", b"\n"))
        signature.flush()
        words = ("-Y", "check-novalidate", "-n", NAMESPACE, "-s", signature.name)
        done = _keygen(env, *words, input=manifest(name, tree))
    return done.stdout.split()[-1].decode() if done.returncode == 0 else None


def public_keys(text: str, path: Path, env: Env) -> dict[str, str]:
    """The comment of each key in a `.pub` file or a list of such lines, by its fingerprint."""
    if "PRIVATE KEY" in text:
        raise CribError(Problem("is a private key", path, fix="Give its public half, whose name ends in .pub."))
    listed = _keygen(env, "-l", "-E", "sha256", "-f", "-", input=text.encode()).stdout.decode(errors="replace")
    if not listed:
        raise CribError(Problem("holds no ssh public key", path))
    return {words[1]: " ".join(words[2:-1]) for words in map(str.split, listed.splitlines())}


def _keygen(env: Env, *words: str, input: bytes) -> subprocess.CompletedProcess[bytes]:
    if not (program := which("ssh-keygen", env)):
        raise CribError(Problem("ssh-keygen is not installed", fix="Install OpenSSH 8.2 or newer."))
    return subprocess.run([program, *words], input=input, capture_output=True, env=env)
