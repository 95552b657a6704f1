"""How `suggest` chooses, given doubts that are made up, and how it compares texts."""

import random
import string

import pytest

from spanwright.suggesting import shortlist
from spanwright.suggesting.doubts import Doubts
from spanwright.suggesting.labelled import LeftOut, Reason
from spanwright.suggesting.shortlist import Shortlist
from standoff import Document

ENGLISH = "Mutations in the gene (BRCA1) aren't the only cause of early-onset breast cancer."
CHINESE = "研究人员发现，这种基因的突变并不是早发性乳腺癌的唯一原因，环境因素同样重要。"
THAI = "นักวิจัยพบว่าการกลายพันธุ์ของยีนนี้ไม่ใช่สาเหตุเดียวของมะเร็งเต้านม"


def doubts(id, phrases, words=20, text=None):
    text = text or "".join(random.Random(id).choices(string.ascii_lowercase, k=60))
    return Doubts(Document(id, text), words, phrases)


def choose(count, pool):
    best = Shortlist(count)
    best.add(pool)
    return [each.document.id for each in best.best()]


def test_doubt_counts_for_each_word_but_junk_does_not_win():
    pool = [
        doubts("junk", {"xq": 0.69}, words=1),
        doubts("long", {f"p{n}": 0.6 for n in range(20)}, words=2000),
        doubts("sure", {"tin": 0.05}),
        doubts("sentence", {"zinc": 0.6}),
    ]
    assert choose(1, pool) == ["sentence"]


def test_a_common_phrase_comes_first_but_does_not_fill_the_batch():
    pool = [doubts(f"rare{n}", {f"rare{n}": 0.6}) for n in range(20)]
    pool += [doubts(f"common{n}", {"common": 0.5}) for n in range(20)]
    chosen = choose(10, pool)
    assert chosen[:3] == ["common0", "common1", "rare0"]
    assert sum(id.startswith("common") for id in chosen) == 2


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [(ENGLISH, "only", "main"), (CHINESE, "唯一", "主要"), (THAI, "เดียว", "หลัก")],
    ids=["English", "Chinese", "Thai"],
)
def test_a_near_duplicate_is_not_chosen_even_if_its_doubts_differ(text, old, new):
    pool = [
        doubts("first", {"a": 0.6}, text=text),
        doubts("edited", {"b": 0.5}, text=text.replace(old, new)),
        doubts("other", {}, text=text[::-1]),
    ]
    assert choose(3, pool) == ["first", "other"]


def test_the_shortlist_stays_short_and_varied_in_a_pool_with_one_dominant_doubt(monkeypatch):
    monkeypatch.setattr(shortlist, "_SPARE_DOCUMENTS", 10)
    best = Shortlist(10)
    for n in range(1000):
        phrases = {f"rare{n}": 0.5} if n % 100 == 0 else {"common": 0.69}
        best.add([doubts(f"{next(iter(phrases))}-{n}", phrases)])
        assert len(best._documents) < 40
    assert sum(each.document.id.startswith("rare") for each in best.best()) == 4


@pytest.mark.parametrize(
    ("labelled", "text", "is_left_out"),
    [
        (
            [
                "Mutations in the gene -LRB- BRCA1 -RRB- are n't the only cause of early - onset "
                "breast cancer ."
            ],
            ENGLISH,
            True,
        ),
        ([" ".join(CHINESE)], CHINESE, True),
        (["Cafe\u0301 No\u0308el"], "CAFÉ NÖEL!", True),
        (["It rose .", "We left .", ENGLISH], f"It rose. We left. {ENGLISH}", True),
        ([f"It rose. {ENGLISH} We left."], ENGLISH, True),
        (["It rose.\nWe left."], "We left.", True),
        ([ENGLISH], f"{ENGLISH} Diet matters as well.", False),
        ([ENGLISH], ENGLISH.replace("breast", "ovarian"), False),
        (["กิน"], "กัน", False),
    ],
)
def test_a_labelled_text_is_known_however_it_is_cut(labelled, text, is_left_out):
    left_out = LeftOut()
    left_out.add((Document("", each) for each in labelled), Reason.EXCLUDED)
    assert left_out.leaves_out(text, is_annotated=False) == is_left_out
    assert left_out.counts[Reason.EXCLUDED] == is_left_out
