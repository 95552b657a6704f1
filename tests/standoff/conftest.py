import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write a file under the test's folder, byte for byte, and return its path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return save


@pytest.fixture
def marked():
    """List each document's spans as (text, label)."""
    return lambda documents: [
        [(document.text[span.start : span.end], span.label) for span in document.spans]
        for document in documents
    ]


@pytest.fixture
def save_records(save):
    """Write records as JSONL and return the path."""
    return lambda *records: save("records.jsonl", "".join(json.dumps(r) + "\n" for r in records))
