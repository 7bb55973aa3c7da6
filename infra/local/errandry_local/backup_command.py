"""What `errandry backup` does."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import typer

from errandry.errors import ErrandryError
from errandry_core.engine.change import Change
from errandry_core.engine.reads import Reads
from errandry_core.ledger.audit import audit
from errandry_core.treasury.alarms import stopped
from errandry_core.treasury.records import SENDER_KEY, Sender
from errandry_local.data_folder import DataFolder
from errandry_local.sqlite_store import SqliteStore
from errandry_local.terminal import folder_at, storage

# Files that are being written, and the search index, which could be ahead of the records and is rebuilt from them.
_LEFT_OUT = shutil.ignore_patterns("*.draft", "directory")


def run_backup(data: Path | None, destination: Path) -> int:
    """Gives the exit code. The destination appears whole or not at all."""
    source = folder_at(data)
    if not source.database.is_file() or not source.database.stat().st_size:
        raise ErrandryError(f"{source.path} holds no Errandry records. Pass the --data that `errandry serve` uses.")
    if os.path.lexists(destination) or destination.resolve().is_relative_to(source.path.resolve()):
        raise ErrandryError(f"{destination} exists, or is inside the data folder. Name a new folder elsewhere.")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".errandry-backup-") as scratch:
            copy = DataFolder(Path(scratch, "copy"))
            _copy(source, copy)
            with storage(), closing(SqliteStore(copy.database)) as store:
                _stop_payouts(store)
                report = audit(store)
            _flush(copy.path)
            copy.path.rename(destination)
    except (OSError, sqlite3.Error) as error:
        raise ErrandryError(f"No backup was made: {error}.") from None
    typer.echo(
        f"Saved {report.tasks} tasks and {report.transfers} transfers in {destination}. It holds the keys: guard it."
    )
    if report.differences:
        typer.echo(f"Its books have {len(report.differences)} differences. Run `errandry audit`.")
    return 1 if report.differences else 0


def _copy(source: DataFolder, copy: DataFolder) -> None:
    """The records first: a file is always stored before a record names it."""
    copy.path.mkdir(mode=0o700)
    copy.database.touch(mode=0o600)
    with (
        closing(sqlite3.connect(f"{source.database.resolve().as_uri()}?mode=ro", uri=True)) as live,
        closing(sqlite3.connect(copy.database)) as saved,
    ):
        live.backup(saved)
    for file in (source.root_key, source.treasury_key, source.rpc_url):
        if file.exists() or file == source.root_key:
            shutil.copy(file, copy.path)
    if source.files.is_dir():
        shutil.copytree(source.files, copy.files, ignore=_LEFT_OUT)


def _stop_payouts(store: SqliteStore) -> None:
    """Or the copy would send what has been paid, or returned, since."""
    reads = Reads(store)
    if sender := reads.find(Sender, SENDER_KEY):
        reason = "These books come from a backup. Follow the runbook's steps for restoring, and then resume."
        Change(records=[stopped(sender, reason)]).commit(reads)


def _flush(folder: Path) -> None:
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
