"""The commands that LightningCLI drives: `fit`, `validate` and `test`."""

from spanwright.training.evaluating import test, validate
from spanwright.training.fitting import fit

__all__ = ["fit", "test", "validate"]
