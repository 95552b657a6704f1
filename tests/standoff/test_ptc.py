import pytest

from standoff import UNTYPED, Document, Span
from standoff.errors import DataError
from standoff.formats import read, write

ROWS = "22\tName_Calling,Labeling\t4\t9\n22\tDoubt\t0\t3\n22\tDoubt\t0\t3\n11\tFlag-Waving\t5\t7\n"


@pytest.fixture(autouse=True)
def articles(save):
    save("dev-articles/article11.txt", "\ufeffHi\r\nUS")
    save("dev-articles/article22.txt", "Ice melts")
    return save("dev-articles/article33.txt", "Calm").parent


def test_every_article_is_read_untouched_in_the_order_of_the_rows(save, marked, articles):
    documents = read(save("dev-task-tc.labels", ROWS))
    assert [document.id for document in documents] == ["22", "11", "33"]
    assert marked(documents)[1:] == [[("US", "Flag-Waving")], []]
    assert {d.id: d.text for d in documents} == {d.id: d.text for d in read(articles)}
    assert read(articles / "article22.txt")[0].id == "22"


@pytest.mark.parametrize(
    "content", ["\ufeff" + ROWS.replace("\n", "\t\r\n\r\n"), ROWS.replace("\t", " "), ROWS.strip()]
)
def test_other_spellings_read_as_the_clean_file(save, content):
    assert read(save("dev-a.out", content)) == read(save("dev.labels", ROWS))


@pytest.mark.parametrize("rows", [ROWS, "22\t?\t4\t9\n11\t?\t1\t2\n", "22\t4\t9\n22\t0\t3\n", ""])
def test_rows_are_written_back_as_they_were(save, tmp_path, rows):
    write(read(save("dev.labels", rows)), tmp_path / "out.labels")
    assert (tmp_path / "out.labels").read_text() == rows


def test_a_folder_of_label_files_gives_every_article_and_one_file_only_its_own(save):
    empty = save("dev-labels-si/article11.task-si.labels", "")
    folder = save("dev-labels-si/article22.task-si.labels", "22\t0\t3\n").parent
    assert {d.id: d.spans for d in read(folder)} == {"22": (Span(0, 3),), "11": (), "33": ()}
    assert [document.id for document in read(empty)] == ["11"]


def test_articles_elsewhere_are_named_or_done_without(save, articles):
    path = save("other.labels", "22\t0\t3\n")
    with pytest.raises(DataError, match="--articles"):
        read(path)
    assert read(path, articles=articles)[0].text == "Ice melts"
    expected = Document("22", "", (Span(0, 3, UNTYPED),), has_text=False)
    assert read(path, require_text=False) == [expected]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("22\t0\t10", "span ends at 10"),
        ("22\t3\t0", "span 3-0"),
        ("44\t0\t1", "article '44' is not in"),
        ("22\tDoubt\t0\t1", "4 columns"),
        ("22\t0", ".* is not a PTC row"),
        ("22\t0\tx", ".* is not a PTC row"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(save, row, message):
    with pytest.raises(DataError, match=f"dev.labels:2: {message}"):
        read(save("dev.labels", f"22\t0\t3\n{row}\n"))


def test_an_id_that_would_break_a_row_is_refused(tmp_path):
    with pytest.raises(DataError, match="cannot be a column"):
        write([Document("a\tb", "Ice", (Span(0, 3),))], tmp_path / "out.labels")
