import os
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_finds_its_configs_and_sample_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    # A user's own folder of this name must not hide the shipped one.
    (tmp_path / "configs").mkdir()
    script = (
        "import cli, sys\n"
        "cli.main(['fit', '--config', 'quickstart', 'cpu', '--print_config'])\n"
        f"stray = [m for m in sys.modules.values() if {str(ROOT)!r} in "
        "str(vars(m).get('__file__')) and '.venv' not in m.__file__]\n"
        "assert not stray, stray"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    sample = Path(yaml.safe_load(done.stdout)["data"]["train"])
    assert sample.is_relative_to(site)
    assert sample.is_file()
