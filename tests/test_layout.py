import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["cli", "spanwright", "lightning_modules", "datamodules", "postprocess", "standoff"]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


@pytest.mark.parametrize("package", LAYERS[1:])
def test_a_package_imports_only_those_to_its_right(package):
    forbidden = {*LAYERS[: LAYERS.index(package)], "lightning"}
    if package in ("postprocess", "standoff"):
        forbidden |= {"torch", "pytorch_lightning", "transformers"}
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    assert [
        (p.name, name) for p in paths for name in imported_packages(p) if name in forbidden
    ] == []


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["score", "sample:science", "sample:science"], "100.00"),
        (["convert", "sample:science", "-", "--to", "doccano"], "Material"),
        (["check", "sample:science"], "spanwright fit --config tagger"),
    ],
)
def test_commands_with_no_model_start_without_heavy_imports(arguments, output):
    script = (
        "import sys, cli\n"
        f"assert cli.main({arguments}) == 0\n"
        "assert not {'torch', 'nltk', 'transformers', 'wandb'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert output in done.stdout
