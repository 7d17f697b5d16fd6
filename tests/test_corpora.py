import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from nego_offline import NegoError
from nego_offline.games.division import simulated
from nego_offline.games.division.dealornodeal import DEALORNODEAL
from nego_offline.games.division.simulated import simulate_corpus
from nego_offline.logs.datasets import SplitFile, read_dataset

# Made-up lines in the corpus's format.
DEAL = (
    "<input> 1 4 2 0 3 2 </input> <dialogue> YOU: book and balls for me <eos> THEM: deal <eos> "
    "YOU: <selection> </dialogue> <output> item0=1 item1=0 item2=3 item0=0 item1=2 item2=0 </output> "
    "<partner_input> 1 2 2 4 3 0 </partner_input>"
)
SAME_DEAL = (
    "<input> 1 2 2 4 3 0 </input> <dialogue> THEM: book and balls for me <eos> YOU: deal <eos> "
    "THEM: <selection> </dialogue> <output> item0=0 item1=2 item2=0 item0=1 item1=0 item2=3 </output> "
    "<partner_input> 1 4 2 0 3 2 </partner_input>"
)
LOST = DEAL.replace("item0=1 item1=0 item2=3 item0=0 item1=2 item2=0", "<disconnect> " * 6)
READ = ((0, "book and balls for me"), (1, "deal")), {"book": 1, "hat": 0, "ball": 3}


def read(tmp_path, text):
    (tmp_path / "train.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_dataset("dealornodeal", tmp_path)


@pytest.mark.parametrize(
    ("lines", "kept"), [([DEAL, SAME_DEAL], 1), ([SAME_DEAL], 1), ([DEAL, DEAL, SAME_DEAL], 2)]
)
def test_two_views_make_one_dialogue(tmp_path, lines, kept):
    corpus = read(tmp_path, "\n".join(lines))
    assert list(corpus.splits) == ["train"]
    assert len(corpus.splits["train"]) == kept
    assert corpus.dropped["train"].total() == len(lines) - kept
    for dialogue in corpus.splits["train"]:
        assert dialogue.scenario.tolist() == [[1, 2, 3], [4, 0, 2], [2, 4, 0]]
        assert (dialogue.messages, dialogue.deal) == READ


@pytest.mark.parametrize(
    "saved",
    [f"\ufeff{DEAL}\r\n", f"\n\n  {DEAL}  \n\n", DEAL.upper(), DEAL.replace(" ", "\t"), f"{DEAL}\r{LOST}\r"],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, saved):
    (dialogue,) = read(tmp_path, saved).splits["train"]
    assert (dialogue.messages, dialogue.deal) == READ


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (LOST, "no usable dialogue.*disconnected"),
        (f"{DEAL}\n{DEAL[:-9]}", "line 2.*cut off"),
        (f"My corpus\n{DEAL}\n", "line 1.*<input>"),
        (f"{DEAL}\n\n{DEAL.replace('item2=3', 'item2=2')}\n", "line 3.*do not add up"),
        (DEAL.replace("1 4 2", "1 x 2"), "line 1.*six whole numbers"),
        (DEAL.replace("> 1 2 2", "> 2 2 2"), "line 1.*counts differ"),
        (DEAL.replace("> 1 ", "> 9 "), "line 1.*limit of 4"),
        (DEAL.replace("THEM:", "HER:"), "line 1.*neither YOU"),
        (DEAL.replace("deal", "de\0al"), "line 1.*NUL"),
        (DEAL + DEAL, "line 1.*more after"),
        ("x" * 200_000, "line 1.*longer than"),
        (DEAL.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(NegoError, match=f"train.txt.*{message}"):
        read(tmp_path, text)


def test_the_folder_may_come_from_the_environment_and_hold_a_subfolder(tmp_path, monkeypatch):
    (tmp_path / "DealOrNoDeal").mkdir()
    for name in ("Train.txt", "dev.txt"):
        (tmp_path / "DealOrNoDeal" / name).write_text(DEAL)
    monkeypatch.setenv("NEGO_DATA_DIR", str(tmp_path))
    corpus = read_dataset("dealornodeal")
    assert list(corpus.splits) == ["train", "validation"]
    assert "differs from the published file" in corpus.notes[0]


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The file that a local server hands out in place of the real one."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "train.txt").write_text(DEAL)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/train.txt"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for split in list(DEALORNODEAL.files):
        monkeypatch.delitem(DEALORNODEAL.files, split)
    checksum = hashlib.sha256(DEAL.encode()).hexdigest()
    monkeypatch.setitem(DEALORNODEAL.files, "train", SplitFile(("train.txt",), url, checksum))
    monkeypatch.setattr(simulated, "simulate_corpus", partial(simulate_corpus, 30))
    yield site / "train.txt"
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(published):
    assert read_dataset("dealornodeal").source == "human"
    published.unlink()
    assert len(read_dataset("dealornodeal").splits["train"]) == 1


def test_a_download_with_the_wrong_checksum_is_refused(published):
    published.write_text(SAME_DEAL)
    with pytest.raises(NegoError, match="checksum"):
        read_dataset("dealornodeal")


def test_only_auto_falls_back_and_it_says_so(published, tmp_path):
    with pytest.raises(NegoError, match=r"No train\.txt"):
        read_dataset("dealornodeal", tmp_path / "nowhere")
    published.unlink()
    with pytest.raises(NegoError, match="Could not download"):
        read_dataset("dealornodeal")
    corpus = read_dataset("auto")
    assert corpus.source == "simulated" and "could not be had" in corpus.notes[0]
    published.write_text(DEAL)
    assert read_dataset("auto", tmp_path / "nowhere").source == "human"


def test_auto_does_not_hide_a_broken_corpus(published, tmp_path):
    (tmp_path / "train.txt").write_text(DEAL[:50])
    with pytest.raises(NegoError, match="line 1"):
        read_dataset("auto", tmp_path)


def test_every_line_of_the_real_corpus_is_accounted_for(real_corpus):
    assert len(real_corpus.splits["train"]) == 5183
    assert real_corpus.dropped["train"].total() == 10095 - 5183
