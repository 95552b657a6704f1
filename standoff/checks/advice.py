"""Which config suits a corpus, as commands that are ready to run."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import regex

from standoff.checks.findings import Findings
from standoff.checks.profile import Profile
from standoff.document import Document
from standoff.formats import UNLABELLED

# From this share of the spans up, what a tagger loses is worth another kind of model.
_MANY = 0.01

_LONG_SPAN_WORDS = 12
_FEWEST_DOCUMENTS = 10
_ANY_MACHINE = "With no GPU, add --config cpu."

_ROLES = {
    role: regex.compile(rf"(?<![a-z])(?:{names})(?![a-z])")
    for role, names in [
        ("train", "train|training"),
        ("val", "dev|devel|val|valid|validation|testa"),
        ("test", "test|testb"),
    ]
}
_OPENS_SENTENCE = regex.compile(r"\W*+[\p{Lu}\d]")
_CLOSES_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*+$")
_INNER_FULL_STOP = regex.compile(r"\p{Ll}{3}[.?!] \p{Lu}|。\w")


@dataclass(frozen=True)
class Advice:
    """A config (None if there is nothing to train on), the reasons for it and what to run."""

    config: str | None
    notes: list[str]
    commands: list[str]


def advise(
    files: Mapping[str, Profile],
    total: Profile,
    findings: Findings,
    *,
    lines_are_sentences: bool,
    fit_options: Sequence[str],
    suit_machine: Callable[[str, str], tuple[list[str], str]] | None,
) -> Advice:
    """Choose the config, and write its command.

    Args:
        suit_machine: Maps the config and the training file's name to overlays, and a note on them.
    """
    if not total.spans:
        note = "There are no spans to train on. Annotate these texts, or give them to `predict`."
        return Advice(None, [note], [])
    if set(total.labels) == {UNLABELLED}:
        note = "These spans have no labels. Give them to `predict` with a trained classifier."
        return Advice(None, [note], [])

    roles = assign_roles({name: file for name, file in files.items() if file.spans})
    shared = [part for role, name in roles.items() for part in (f"--data.{role}", name)]
    shared += fit_options
    notes: list[str] = []
    if lines_are_sentences:
        shared += ["--model.line_breaks_end_sentences", "true"]

    config, options = "tagger", list[str]()
    if _tags_every_word(total):
        config = "pos"
        notes.append("Every word is a span of its own, so this is word tagging.")
        # The config would otherwise test on its own benchmark.
        if "test" not in roles:
            options += ["--data.test", "null", "--data.test_fraction", "0.1"]
    elif reasons := _beyond_a_tagger(total, findings):
        config = "nested"
        notes.append(f"A tagger would lose spans, which this model keeps: {'; '.join(reasons)}.")
    else:
        notes.append(
            "A tagger finds these spans" + " and labels them" * (len(total.labels) > 1) + "."
        )
        if len(total.labels) == 1 and findings["crossing"].count:
            options += ["--model.overlaps", "union"]
            notes.append("Spans of the one label cross, so it trains on their union.")
        if _marks_passages(total):
            options += ["--model.metric", "overlap"]
            notes.append("Spans are long, so the overlap metric gives credit for a near miss.")

    if config != "pos" and len(total.labels) > 1:
        notes.append("If spans will be given and need only labels, use --config classifier.")
    if lines_are_sentences:
        notes.append("Each line looks like one sentence, so line breaks end sentences.")
    if len(roles) < len(_ROLES) and files[roles["train"]].documents < _FEWEST_DOCUMENTS:
        notes.append(
            f"Whole documents are held out for scoring, and there are fewer than "
            f"{_FEWEST_DOCUMENTS}. Annotate more, or divide long ones."
        )
    validation = files[roles.get("val", roles["train"])]
    if config != "pos" and 2 * validation.unannotated_words > validation.words:
        notes.append(
            "Most words are not annotated, so scores will miss most wrong spans. Annotate some "
            "texts in full for --data.val and --data.test."
        )
    if findings["shared_texts"].count and len(roles) > 1:
        notes.append("Training drops the texts that validation or test also has.")
    if unused := [name for name in files if name not in roles.values()]:
        notes.append(f"Left out of the command: {', '.join(unused)}.")
    overlays, note = suit_machine(config, roles["train"]) if suit_machine else ([], _ANY_MACHINE)
    command = shlex.join(["spanwright", "fit", "--config", config, *overlays, *shared, *options])
    return Advice(config, [*notes, note], [command])


def _beyond_a_tagger(total: Profile, findings: Findings) -> list[str]:
    if _marks_passages(total):
        return []
    counts = {
        "lie inside another": len(findings["nested"].examples),
        "have several labels": findings["several_labels"].count,
        # Crossing spans of one label are taken for one stretch of text, and united.
        "cross another": len(findings["crossing"].examples) * (len(total.labels) > 1),
    }
    return [
        f"{count:,} ({count / total.spans:.1%}) {case}"
        for case, count in counts.items()
        if count >= _MANY * total.spans
    ]


def _marks_passages(total: Profile) -> bool:
    """Whether what counts is which text is marked, more than where each span ends."""
    return len(total.labels) == 1 and (total.span_lengths() or {})["p90"] >= _LONG_SPAN_WORDS


def has_sentence_lines(documents: Iterable[Document]) -> bool:
    """Tell one sentence a line from wrapped prose, and from one paragraph a line."""
    breaks = between_sentences = after_paragraphs = 0
    for document in documents:
        if document.sentences is None:
            for line, following in pairwise(map(str.strip, document.text.splitlines())):
                if line and following:
                    breaks += 1
                    between_sentences += bool(
                        _OPENS_SENTENCE.match(following) or _CLOSES_SENTENCE.search(line)
                    )
                    after_paragraphs += bool(_INNER_FULL_STOP.search(line))
    return breaks >= 10 and between_sentences >= 0.9 * breaks and after_paragraphs <= 0.1 * breaks


def _tags_every_word(profile: Profile) -> bool:
    one_word_each = all(set(lengths) == {1} for lengths in profile.lengths.values())
    # Where few words are annotated, it is likelier that only the spans among them were marked.
    known = max(profile.words - profile.unannotated_words, profile.words / 2)
    return one_word_each and profile.best_flat.predicted >= 0.99 * known


def assign_roles(files: Mapping[str, Profile]) -> dict[str, str]:
    """Go by the files' names. Where none is named for training, the largest is trained on."""
    largest_first = sorted(files, key=lambda name: -files[name].words)
    named = {
        name: next((role for role in _ROLES if _ROLES[role].search(Path(name).name.lower())), None)
        for name in largest_first
    }
    train = min(largest_first, key=lambda name: ["train", None, "val", "test"].index(named[name]))
    roles = {"train": train}
    for role in ("val", "test"):
        if names := [name for name in largest_first if named[name] == role and name != train]:
            roles[role] = names[0]
    return roles
