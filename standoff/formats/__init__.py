"""Reading and writing corpora: CoNLL columns, PTC, brat, JSONL and raw text."""

from standoff.formats.detection import Format
from standoff.formats.reading import read, read_many
from standoff.formats.writing import check_output, write

__all__ = ["Format", "check_output", "read", "read_many", "write"]
