"""Telling apart the code that trained an experiment's runs."""

import hashlib
import inspect
from pathlib import Path

from datamodules.base import SpanDataModule
from datamodules.encoding.featurizer import Featurizer
from lightning_modules.base import SpanModule
from lightning_modules.tasks import find_class
from spanwright.locations import INSTALLED_IN
from spanwright.training.config_files import Config

_FOLDERS = (
    "standoff",
    "postprocess",
    "datamodules",
    "lightning_modules",
    "spanwright/training",
    "spanwright/selftraining",
)


def code_version(settings: Config) -> str:
    """Hash Spanwright's training code, and the files that define a user's own classes.

    A commit would not do: it says nothing of edits that are not committed.
    """
    files = {path for folder in _FOLDERS for path in (INSTALLED_IN / folder).rglob("*.py")}
    model = find_class(settings["model"]["class_path"], SpanModule)
    data = find_class(settings["data"]["class_path"], SpanDataModule)
    for cls in (*model.__mro__, *model.featurizer_class.__mro__, *data.__mro__):
        if issubclass(cls, SpanModule | SpanDataModule | Featurizer):
            files.add(Path(inspect.getfile(cls)))
    contents = sorted({hashlib.sha256(path.read_bytes()).digest() for path in files})
    return hashlib.sha256(b"".join(contents)).hexdigest()[:7]
