"""Recognising a text again without keeping it."""

import hashlib
import unicodedata
from collections.abc import Iterable

from standoff.document import Document


def fingerprint(text: str) -> str:
    """Hash a text so that copies saved with other line ends, spacing or accent forms agree."""
    normal = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())
    return hashlib.sha256(normal.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def fingerprints(documents: Iterable[Document]) -> set[str]:
    return {fingerprint(document.text) for document in documents}
