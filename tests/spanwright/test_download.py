import gzip
import hashlib
import io
import tarfile
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml

from spanwright.download import download, download_hint
from spanwright.download.catalogue import BENCHMARKS, CONFIGS
from spanwright.locations import find_config, find_data, shipped_configs
from standoff.errors import ConfigError, DataError
from standoff.formats import read

CONLL = b"Ice NN B-NP\nmelts VBZ B-VP\n"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def brat(folder):
    return {
        f"{folder}/S1.txt": "Ice melts",
        f"{folder}/S1.ann": "T1\tMaterial 0 3\tIce\n",
        f"{folder}/S1.xml": "<article/>",
        f"__MACOSX/{folder}/._S1.ann": "\0",
        "readme.txt": "Not a document.",
    }


def published_files():
    return {
        "train.txt.gz": gzip.compress(CONLL),
        "test.txt.gz": gzip.compress(CONLL),
        "datasets-v2.tgz": tarred(
            {
                "datasets/train-articles/article1.txt": "Ice melts\r\n",
                "datasets/train-articles/._article1.txt": "\0",
                "datasets/dev-articles/article2.txt": "Water boils\n",
                "datasets/train-task1-SI.labels": "1\t0\t3\n",
                "datasets/train-task2-TC.labels": "1\tDoubt\t0\t3\n",
            }
        ),
        "scienceie2017_train.zip": zipped(brat("scienceie2017_train/train2")),
        "scienceie2017_dev.zip": zipped(brat("dev")),
        "semeval_articles_test.zip": zipped(brat("semeval_articles_test")),
    }


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(name := self.path[1:])
        if name not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:-9] if self.server.hangs_up else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Point every address at a local server, and every known hash at what it serves."""
    server = HTTPServer(("127.0.0.1", 0), Publisher)
    server.files, server.requested, server.hangs_up = published_files(), [], False

    def local(archive):
        name = archive.url.rpartition("/")[2]
        return replace(
            archive,
            url=f"http://127.0.0.1:{server.server_port}/{name}",
            sha256=archive.sha256 and sha256(server.files[name]),
            parts=tuple(replace(p, sha256=p.sha256 and sha256(CONLL)) for p in archive.parts),
        )

    for name, benchmark in BENCHMARKS.items():
        archives = tuple(map(local, benchmark.archives))
        monkeypatch.setitem(BENCHMARKS, name, replace(benchmark, archives=archives))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("SPANWRIGHT_DATA", str(tmp_path / "corpora"))
    return tmp_path / "corpora"


def paths_of(config):
    options = yaml.safe_load(find_config(config).read_text()).get("data", {}).values()
    return [Path(find_data(value)) for value in options if "$SPANWRIGHT_DATA" in str(value)]


@pytest.mark.parametrize("config", [name for name in CONFIGS if BENCHMARKS[CONFIGS[name]].archives])
def test_a_config_finds_what_was_downloaded_under_its_name(config):
    download(config)
    paths = [path for path in paths_of(config) if not path.name.startswith("dev-task")]
    assert paths
    for path in paths:
        [document] = read(path)
        assert document.text[document.spans[0].start : document.spans[0].end] == "Ice"


def test_only_the_corpus_is_kept_byte_for_byte_in_the_default_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("SPANWRIGHT_DATA")
    monkeypatch.chdir(tmp_path)
    download("scienceie")
    download("ptc")
    assert sorted(path.name for path in Path("data").iterdir()) == ["ptc", "scienceie"]
    assert sorted(p.name for p in Path("data/scienceie/train").iterdir()) == ["S1.ann", "S1.txt"]
    articles = Path("data/ptc/train-articles").iterdir()
    assert [path.read_bytes() for path in articles] == [b"Ice melts\r\n"]


@pytest.mark.parametrize("name", ["conll2000", "ptc", "scienceie"])
def test_nothing_is_fetched_twice(name, server, capsys):
    download(name)
    server.requested.clear()
    download(name)
    assert server.requested == []
    assert f"{name} is already in" in capsys.readouterr().out


def test_users_files_stay_and_only_the_rest_is_added(data):
    (data / "ptc/dev-articles").mkdir(parents=True)
    (data / "ptc/train-task-si.labels").write_text("mine")
    download("ptc")
    assert (data / "ptc/train-task-si.labels").read_text() == "mine"
    assert (data / "ptc/dev-articles/article2.txt").is_file()
    assert not list(data.rglob(".*"))


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        ("conll2000", "test.txt.gz", None, "Could not download .* 404"),
        ("conll2000", "test.txt.gz", gzip.compress(b"other"), "SHA-256"),
        ("conll2000", "test.txt.gz", gzip.compress(CONLL)[:-9], "cannot be unpacked"),
        ("conll2000", "test.txt.gz", b"<html>Moved</html>", "cannot be unpacked"),
        ("scienceie", "semeval_articles_test.zip", zipped(brat("other")), "SHA-256"),
        ("scienceie", "scienceie2017_train.zip", b"<html>Moved</html>", "cannot be unpacked"),
        ("scienceie", "scienceie2017_train.zip", zipped({"a.txt": ""}), r"holds no \*\.ann"),
    ],
    ids=["gone", "other text", "cut", "page", "other zip", "page as zip", "no corpus"],
)
def test_a_bad_download_leaves_nothing(name, file, content, message, server, data):
    del server.files[file]
    if content:
        server.files[file] = content
    with pytest.raises(DataError, match=message):
        download(name)
    assert list(data.iterdir()) == []


def test_a_broken_connection_leaves_nothing_and_the_next_try_works(server, data):
    server.hangs_up = True
    with pytest.raises(DataError, match="Could not download"):
        download("scienceie")
    assert list(data.iterdir()) == []
    server.hangs_up = False
    download("scienceie")
    assert len(read(data / "scienceie/train")) == 1


def test_ptc_says_how_to_get_or_do_without_its_dev_gold(data, caplog):
    download("ptc")
    for message in (caplog.text, download_hint(data / "ptc/dev-task-si.labels")):
        assert "propaganda.qcri.org" in message and "--data.test null" in message


@pytest.mark.parametrize(("name", "folder"), [("wnut17", "wnut17"), ("pos", "ud-ewt")])
def test_the_other_benchmarks_say_where_to_get_them(name, folder, data, capsys):
    with pytest.raises(DataError, match=r"https://github\.com/") as error:
        download(name)
    assert str(data / folder) in str(error.value)
    (data / folder).mkdir(parents=True)
    for file in BENCHMARKS[folder].manual_files:
        (data / folder / file).write_text("x")
    download(name)
    assert "already" in capsys.readouterr().out


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ConfigError, match="conll2000, ptc"):
        download("conll2003")


def test_every_path_of_every_shipped_config_has_a_hint(data):
    paths = [path for config in shipped_configs() for path in paths_of(config)]
    assert paths and [path for path in paths if not download_hint(path)] == []
    assert "`spanwright download conll2000`" in download_hint(data / "conll2000/train.txt")


def test_other_paths_have_no_hint(data):
    assert download_hint(data / "conll2000/mine.txt") is None
    assert download_hint(data / "mine/train.txt") is None
