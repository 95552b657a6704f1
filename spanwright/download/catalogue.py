"""The benchmarks: who publishes them, on what terms, and what their archives hold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """A file, or a flat folder, that an archive supplies.

    Attributes:
        name: What it is called in the benchmark's folder.
        patterns: Its files in the archive, at any depth. With a `*`, the part is a folder.
        sha256: Of the file, once unpacked.
        required: If False, it is kept when the archive has it, and no config reads it.
    """

    name: str
    patterns: tuple[str, ...]
    sha256: str | None = None
    required: bool = True

    @property
    def is_folder(self) -> bool:
        return "*" in self.patterns[0]


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str | None
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Benchmark:
    """What can be fetched of a corpus, and how the user gets the files that cannot."""

    credit: str
    terms: str
    archives: tuple[Archive, ...] = ()
    manual_files: tuple[str, ...] = ()
    manual_steps: str = ""


def _conll2000(name: str, unpacked_sha256: str) -> Archive:
    url = f"https://www.clips.uantwerpen.be/conll2000/chunking/{name}.gz"
    return Archive(url, None, (Part(name, (name,), unpacked_sha256),))


def _scienceie(split: str, name: str, sha256: str | None) -> Archive:
    url = f"https://github.com/ScienceIE/scienceie.github.io/raw/master/resources/{name}"
    return Archive(url, sha256, (Part(split, ("*.ann", "*.txt")),))


BENCHMARKS = {
    "conll2000": Benchmark(
        "Tjong Kim Sang and Buchholz (2000), from the Penn Treebank",
        "not for redistribution",
        (
            _conll2000(
                "train.txt", "82033cd7a72b209923a98007793e8f9de3abc1c8b79d646c50648eb949b87cea"
            ),
            _conll2000(
                "test.txt", "73b7b1e565fa75a1e22fe52ecdf41b6624d6f59dacb591d44252bf4d692b1628"
            ),
        ),
    ),
    "ptc": Benchmark(
        "Da San Martino, Barrón-Cedeño, Wachsmuth, Petrov and Nakov (2020)",
        "for research",
        (
            Archive(
                "https://zenodo.org/records/3952415/files/datasets-v2.tgz",
                "fd2d2c358d42b2e326e7f6f148007b384f0a0ffac5ab6db21e3889313a8516bb",
                (
                    Part("train-articles", ("train-articles/*.txt",)),
                    Part("dev-articles", ("dev-articles/*.txt",)),
                    Part("test-articles", ("test-articles/*.txt",), required=False),
                    Part(
                        "test-task-tc-template.out",
                        ("test-task-[Tt][Cc]-template.out",),
                        required=False,
                    ),
                    Part("train-task-si.labels", ("train-task1-SI.labels",)),
                    Part("train-task-flc-tc.labels", ("train-task2-TC.labels",)),
                ),
            ),
        ),
        manual_files=("dev-task-si.labels", "dev-task-flc-tc.labels"),
        manual_steps=(
            "PTC's dev gold is not in the public archive. Ask the organisers at "
            "https://propaganda.qcri.org/ptc/ and put {files} in {folder}. "
            "To train without it, add --data.test null."
        ),
    ),
    "scienceie": Benchmark(
        "Augenstein, Das, Riedel, Vikraman and McCallum (2017)",
        "for research",
        (
            _scienceie("train", "scienceie2017_train.zip", None),
            _scienceie(
                "dev",
                "scienceie2017_dev.zip",
                "fbf19bf219a3f01546e4dfcc365836fc7aff935d64d3f44a4dae3f21c41fcc7a",
            ),
            _scienceie(
                "test",
                "semeval_articles_test.zip",
                "c52334af6a7fbac9397e8e70e935532daf08b661cad577b7d1fc0a1935a4b13c",
            ),
        ),
    ),
    "wnut17": Benchmark(
        "Derczynski, Nichols, van Erp and Limsopatham (2017)",
        "CC BY 4.0",
        manual_files=("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
        manual_steps=(
            "WNUT-17 is not downloaded for you. Get {files} from "
            "https://github.com/leondz/emerging_entities_17 and save in {folder}."
        ),
    ),
    "ud-ewt": Benchmark(
        "Universal Dependencies English EWT r2.16",
        "CC BY-SA 4.0",
        manual_files=("en_ewt-ud-dev.conllu", "en_ewt-ud-test.conllu"),
        manual_steps=(
            "UD English EWT is not downloaded for you. Get {files} from "
            "https://github.com/UniversalDependencies/UD_English-EWT (tag r2.16) and save in "
            "{folder}."
        ),
    ),
}

CONFIGS = {
    "chunking": "conll2000",
    "chunking_best": "conll2000",
    "propaganda_si": "ptc",
    "propaganda_si_best": "ptc",
    "propaganda_tc": "ptc",
    "propaganda_tc_best": "ptc",
    "scienceie_ki": "scienceie",
    "scienceie_ki_best": "scienceie",
    "scienceie_kc": "scienceie",
    "scienceie_kc_best": "scienceie",
    "scienceie_nested": "scienceie",
    "pos": "ud-ewt",
}
