"""Real offline W&B runs, read back from the files that `wandb sync` would upload."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

from standoff import Span, formats
from tests.offline_wandb import read_runs, values
from tests.toy_corpus import make_documents

MARKER = "quixoticmarker"


def test_a_classifier_logs_its_rule_table_and_not_its_gazetteer(cli, classifier_arguments):
    def marked(document):
        spans = (Span(len(document.text) + 1, len(document.text) + 1 + len(MARKER), "Metal"),)
        return replace(document, text=f"{document.text} {MARKER}", spans=document.spans + spans)

    formats.write(map(marked, make_documents(30)), "in.jsonl")
    options = ["--data.train", "in.jsonl", "--rules", "[gazetteer]", "--trainer.logger", "true"]
    cli(*classifier_arguments, *options, "--trainer.max_epochs", 1, "--run_dir", "run")
    cli("test", "--ckpt_path", "run/checkpoints/best.ckpt")

    logged = {name for _, history in read_runs("run") for row in history for name in row}
    assert logged >= {f"test/rules/{name}/f1" for name in ("none", "gazetteer", "all")}
    (table,) = Path("run/wandb").rglob("rule_table*.table.json")
    assert [row[0] for row in json.loads(table.read_text())["data"]] == ["none", "gazetteer", "all"]
    stem = MARKER[:10].encode()
    assert stem in Path("run/model/spanwright.json").read_bytes()
    assert not [p for p in Path("run/wandb").rglob("*") if p.is_file() and stem in p.read_bytes()]


def test_with_no_login_a_run_is_recorded_offline_with_figures_and_no_text(
    cli, command, fit_arguments, tmp_path
):
    documents = [
        replace(d, id=MARKER + d.id, text=f"{d.text} {MARKER}") for d in make_documents(60)
    ]
    formats.write([*documents, replace(documents[0], id=MARKER)], "in.jsonl")
    formats.write(documents[:9], "test.jsonl")
    logged_out = {k: v for k, v in os.environ.items() if not k.startswith("WANDB_")} | {
        "WANDB_CONFIG_DIR": str(tmp_path),
        "NETRC": str(tmp_path / "netrc"),
        "WANDB_ERROR_REPORTING": "false",
    }
    arguments = [
        *fit_arguments,
        "--data.train",
        "in.jsonl",
        "--data.test",
        "test.jsonl",
        "--trainer.logger",
        "true",
        "--wandb.group",
        "trial",
        "--run_dir",
        "run",
    ]
    done = subprocess.run([*command, *arguments], env=logged_out, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "there is no login" in done.stderr
    assert done.stderr.count("wandb sync") == 1
    cli("test", "--ckpt_path", "run/checkpoints/best.ckpt")
    cli("test", "--ckpt_path", "run/checkpoints/last.ckpt")

    runs = list(read_runs("run"))
    (fit, history), (own_test, [test_figures]) = [
        r for r in runs if r[0].run_id == runs[0][0].run_id
    ]
    assert [run.job_type for run, _ in runs if run.run_id != fit.run_id] == ["test"]
    assert (fit.project, fit.run_group, own_test.display_name) == ("spanwright", "trial", "run")
    config = values(fit.config.update)
    assert config["model"]["class_path"] == "SequenceTagger"
    assert (config["trainer"]["max_epochs"], config["data"]["batch_size"]) == (4, 6)

    scores = [
        f"{part}{name}" for part in ("", "labels/Metal/") for name in ("precision", "recall", "f1")
    ]
    assert {name for row in history for name in row} >= {
        *("train/loss", "train/learning_rate", "train/words_per_second", "val/loss"),
        *(f"val/{name}" for name in scores),
    }
    assert [row["epoch"] for row in history if "val/f1" in row] == [1, 2, 3, 4]
    assert test_figures["test/f1"] == json.loads(Path("run/test-1/metrics.json").read_text())["f1"]

    assert MARKER in done.stderr
    files = [path for path in Path("run/wandb").rglob("*") if path.is_file()]
    assert not [path for path in files if MARKER.encode() in path.read_bytes()]
