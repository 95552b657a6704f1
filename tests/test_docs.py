"""The manual's links resolve, its API page is current, and its examples run."""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import spanwright
from postprocess.rules.parsing import RULES
from scripts import api_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def blocks(page):
    """Each code block's language and text."""
    return BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def relative_links(page):
    text = re.sub(r"``.+?``|`[^`\n]+`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in PAGES:
        for link in relative_links(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(PAGES[0])}
    assert set(PAGES[1:]) - linked == set()


def test_the_api_page_is_what_the_docstrings_give():
    is_current = api_reference.PAGE.read_text(encoding="utf-8") == api_reference.render()
    assert is_current, "Run: python -m scripts.api_reference"


def test_the_readmes_input_file_marks_whole_phrases(tmp_path):
    [lines] = [text for language, text in blocks("README.md") if language == "json"]
    (tmp_path / "my.jsonl").write_text(lines)
    documents = spanwright.read(tmp_path / "my.jsonl")
    phrases = [d.text[span.start : span.end] for d in documents for span in d.spans]
    assert phrases == ["Graphene oxide", "erosion"]


@pytest.fixture
def follow(cli, encoder, monkeypatch):
    """Do what a page says, on a tiny encoder. Return what it printed, and its Python variables.

    A block whose first line is a comment with a file's name is saved as that file.
    """
    quick = {
        "model.encoder": str(encoder()),
        "model.learning_rate": 0.01,
        "model.head_learning_rate": 0.03,
        "trainer.max_epochs": 2,
        "threshold": 0.02,
        "trainer.logger": False,
    }
    fit = spanwright.fit
    monkeypatch.setattr(spanwright, "fit", lambda *configs, **own: fit(*configs, **own | quick))

    def shell(line):
        program, *arguments = shlex.split(line)
        if line == "export PYTHONPATH=.":
            monkeypatch.syspath_prepend(Path.cwd())
            return ""
        if program != "spanwright":
            return subprocess.check_output(line, shell=True, text=True)
        if arguments[0] == "fit":
            arguments += [f"--{name}={value}" for name, value in quick.items()]
        return cli(*arguments).out

    def follow(page):
        printed, variables = [], {}
        for language, text in blocks(page):
            if name := re.match(r"# (\w+\.\w+)\n", text):
                Path(name[1]).write_text(text)
            elif language == "sh":
                printed += map(shell, text.replace("\\\n", "").splitlines())
            elif language == "python":
                exec(text.replace(MINILM, str(encoder())), variables)
        return printed, variables

    return follow


def test_the_tutorial_runs(follow):
    printed, variables = follow("docs/tutorial.md")
    shown = [text for language, text in blocks("docs/tutorial.md") if language == "text"]
    # `head` and `check` need no model, so they print just what the page shows.
    assert shown[0] == printed[1]
    assert shown[1].partition("- This machine")[0] == printed[2].partition("- This machine")[0]
    assert "supernova spectra" in Path("tasks-1.json").read_text().partition("predictions")[2]
    assert len(spanwright.read("labelled.jsonl")) == 90
    assert spanwright.load("small-onnx").labels == ["Material", "Process", "Task"]

    marked = [text for text in printed if text.startswith(("To ", "[To"))]
    assert len(marked) == 2
    assert marked[0] == marked[1], "the export gives the model's spans"
    scores = [
        json.loads(Path(f"runs/{run}/test/metrics.json").read_text())
        for run in ("science", "python")
    ]
    assert scores[0]["f1"] == scores[1]["f1"] > 0, "Python makes the same run"
    assert spanwright.read("predicted.jsonl", purpose="predictions") == variables["predicted"]
    assert all("Material" in Path(name).read_text() for name in ("report.html", "errors.html"))


def test_the_examples_of_extending_run(follow):
    spanwright.write(spanwright.read("sample:science")[:100], "science.jsonl")
    try:
        _, variables = follow("docs/extending.md")
        scaled = spanwright.load("runs/scaled").predict(spanwright.read("science.jsonl"))
    finally:
        RULES.pop("drop_short", None)
        for module in ("scaled", "short_spans"):
            sys.modules.pop(module, None)

    assert variables["model"].labels == ["Material", "Process", "Task"]
    found = [(span.start, span.end) for document in scaled for span in document.spans]
    kept = spanwright.read("long.jsonl", purpose="predictions")
    long = [(span.start, span.end) for document in kept for span in document.spans]
    assert long == [(start, end) for start, end in found if end - start >= 12]
    assert 0 < len(long) < len(found)
