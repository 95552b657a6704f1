"""Reading an offline W&B run back from the files that `wandb sync` would upload."""

import json
from pathlib import Path

from wandb.proto.wandb_internal_pb2 import Record

BLOCK = 32768


def read_records(path):
    """Parse a transaction log: 32 KB blocks of chunks, each with a seven-byte header."""
    content, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(content):
        if BLOCK - at % BLOCK < 7:
            at += BLOCK - at % BLOCK
            continue
        length, kind = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6]
        pending += content[at + 7 : at + 7 + length]
        at += 7 + length
        if kind in (1, 4):  # A whole record, or the last part of one.
            yield Record.FromString(pending)
            pending = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def read_runs(folder):
    for path in sorted(Path(folder).glob("wandb/offline-run-*/run-*.wandb")):
        records = list(read_records(path))
        run = next(record.run for record in records if record.HasField("run"))
        yield run, [values(r.history.item) for r in records if r.HasField("history")]
