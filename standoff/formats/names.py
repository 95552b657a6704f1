"""The names of the formats, and the suffixes that stand for them."""

from typing import Literal, get_args

from standoff.errors import ConfigError

OutputFormat = Literal[
    "conll", "ptc", "brat", "jsonl", "text", "label-studio", "doccano", "prodigy", "csv"
]
Format = Literal[OutputFormat, "huggingface", "conllu"]

FORMATS: tuple[Format, ...] = get_args(Format)
OUTPUT_FORMATS: tuple[OutputFormat, ...] = get_args(OutputFormat)

OUTPUT_OF_SUFFIX: dict[str, OutputFormat] = {
    ".bio": "conll",
    ".conll": "conll",
    ".csv": "csv",
    ".iob": "conll",
    ".iob2": "conll",
    ".jsonl": "jsonl",
    ".labels": "ptc",
    ".ndjson": "jsonl",
    ".tsv": "csv",
}
FORMAT_OF_SUFFIX: dict[str, Format] = {
    **OUTPUT_OF_SUFFIX,
    ".ann": "brat",
    ".arrow": "huggingface",
    ".conllu": "conllu",
    ".json": "jsonl",
    ".parquet": "huggingface",
}


def check_choice(what: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise ConfigError(f"Unknown {what} {value!r}. Choose from {', '.join(choices)}.")
