"""Real servers on loopback, which last for as long as a `with` block."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import eventually, run


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(argv, is_ready, stop=signal.SIGTERM, **options):
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(argv, stdout=log, stderr=log, **options) as server:
        try:
            eventually(lambda: server.poll() is not None or is_ready(), 60)
            assert server.poll() is None, (log.seek(0), log.read())
            yield
        finally:
            server.send_signal(stop)


@contextmanager
def data_folder():
    """A folder, and how to run a program as its owner: databases refuse to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        if os.getuid() == 0:
            shutil.chown(folder, "nobody")
        yield Path(folder), {"cwd": folder, **({"user": "nobody"} if os.getuid() == 0 else {})}


def connects(connect):
    with suppress(Exception):
        connect().close()
        return True
    return False


@contextmanager
def postgres():
    """Gives a function that connects as the superuser, the port, and the server's folder."""
    import psycopg

    port = free_port()

    def connect():
        return psycopg.connect(host=str(folder), port=port, user="postgres", autocommit=True)

    with data_folder() as (folder, owner):
        options = ["-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync", "--auth-host=scram-sha-256"]
        (folder / "password").write_text("unused")
        run(["initdb", *options, "--auth-local=trust", "--pwfile=password", "data"], check=True, **owner)
        argv = ["postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with serving(argv, lambda: connects(connect), signal.SIGINT, **owner):
            yield connect, port, folder


@contextmanager
def mariadb():
    import pymysql

    port = free_port()

    def connect():
        return pymysql.connect(unix_socket=str(folder / "socket"), user="root", autocommit=True)

    with data_folder() as (folder, owner):
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        run(
            ["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"],
            check=True,
            **owner,
        )
        argv = ["mariadbd", *options, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        with serving(argv, lambda: connects(connect), **owner):
            yield connect, port, folder


@contextmanager
def sshd(folder):
    """Gives an ssh configuration in which the host `box` is this machine."""
    port = free_port()
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # Its service would have made this.
    for key in ("host", "user"):
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "StrictModes no\nPasswordAuthentication no\nPidFile none\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known_hosts\nBatchMode yes\n"
    )
    argv = [shutil.which("sshd"), "-D", "-e", "-f", folder / "sshd_config"]
    with serving(argv, lambda: connects(lambda: socket.create_connection(("127.0.0.1", port)))):
        yield folder / "ssh_config"
