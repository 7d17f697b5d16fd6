"""The DealOrNoDeal corpus: each line is one side's view of a dialogue."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import NO_AGREEMENT, NO_MESSAGES, Dialogue
from ...errors import NegoError
from ...files import opening, other_format, read_lines
from ...logs.datasets import MAX_LINE, PARQUET, Published, SplitFile, hub_records
from .game import DivisionGame

GAME = DivisionGame()
CREDIT = "Lewis, Yarats, Dauphin, Parikh and Batra (2017)"
_URL = (
    "https://raw.githubusercontent.com/facebookresearch/end-to-end-negotiator/"
    "bbb93bbf00f69fced75d5c0d22e855bda07c9b78/src/data/negotiate/"
)
FILES = {
    "train": SplitFile(
        ("train.txt",), _URL + "train.txt", "aa278f06765463a5767055e1a544d922b39a9bb78f586f85513bf99f74aa2300"
    ),
    "validation": SplitFile(
        ("val.txt", "valid.txt", "validation.txt", "dev.txt"),
        _URL + "val.txt",
        "5ad7df00b8bc4b1fff565cb4dc38b23afc7874c496b0ed2e1c58c232326ff996",
    ),
    "test": SplitFile(
        ("test.txt",), _URL + "test.txt", "37be3150bf656195b61a7547b45cf307acce929f2a8140036890a561c3597c83"
    ),
}
NO_DEAL = {"<no_agreement>": NO_AGREEMENT, "<disagree>": "different splits", "<disconnect>": "disconnected"}
_FORMATS = "DealOrNoDeal is read as published, in text, and from Hugging Face's JSON Lines and Parquet."


def read_split(paths: list[Path]) -> tuple[list[Dialogue], Counter[str]]:
    """Read a split's dialogues, each once, and count the dropped lines by reason."""
    dialogues = []
    dropped: Counter[str] = Counter()
    unpaired: Counter[tuple[object, ...]] = Counter()
    for dialogue, viewer in chain.from_iterable(map(_read_views, paths)):
        # Two pairs of people may hold the same short talk, so a line pairs only with the opposite view.
        key = (dialogue.scenario.tobytes(), dialogue.messages, str(dialogue.deal), dialogue.outcome)
        if unpaired[*key, 1 - viewer]:
            unpaired[*key, 1 - viewer] -= 1
            dropped["the other side's view of a dialogue already read"] += 1
            continue
        unpaired[*key, viewer] += 1
        if dialogue.outcome == "disconnected":
            dropped["a side disconnected, so there is no outcome"] += 1
        elif not dialogue.messages:
            dropped[NO_MESSAGES] += 1
        else:
            dialogues.append(dialogue)
    return dialogues, dropped


def _read_views(path: Path) -> Iterator[tuple[Dialogue, int]]:
    from_hub = path.suffix.lower() == PARQUET or opening(path, _FORMATS) == "{"
    if not from_hub and path.suffix.lower() != ".txt" and path.stat().st_size:
        raise other_format(path, "text that is no JSON Lines", _FORMATS)
    lines = _hub_lines(path) if from_hub else enumerate(read_lines(path, MAX_LINE), 1)
    for number, line in lines:
        try:
            if line.strip():
                yield _read_line(line, f"{path.name}:{number}")
        except ValueError as error:
            hint = "Is the file cut off?" if not line.endswith(("\n", "\r")) else "Mend or remove the line."
            raise NegoError(f"{path}, line {number}: {error}. {hint}") from error


def _hub_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Hugging Face's rows, as the lines that they were made from."""

    def section(tag: str, content: Any) -> str:
        if isinstance(content, dict):
            pairs = zip(content["count"], content["value"], strict=True)
            content = " ".join(str(number).removesuffix(".0") for pair in pairs for number in pair)
        return f"<{tag}> {content} </{tag}>"

    for number, row in hub_records(path):
        try:
            sections = [section(tag, row[tag]) for tag in ("input", "dialogue", "output", "partner_input")]
        except (KeyError, TypeError, ValueError) as error:
            cause = (
                f"it has no {error}" if isinstance(error, KeyError) else "its counts and values do not pair"
            )
            raise NegoError(f"{path}, line {number}: {cause}. {_FORMATS}") from error
        yield number, " ".join(sections) + "\n"


def _read_line(line: str, origin: str) -> tuple[Dialogue, int]:
    """Read a line as a dialogue, and the seat whose view it is."""
    if "\0" in line:
        raise ValueError("it holds a NUL byte, so the file is damaged or not UTF-8")
    line = " ".join(line.lower().split())
    counts, values = _read_input(line, "input")
    viewer, messages = _read_messages(_section(line, "dialogue"))
    output = _section(line, "output")
    partner_counts, partner_values = _read_input(line, "partner_input")
    if counts != partner_counts:
        raise ValueError("the two sides' counts differ")
    if not line.endswith("</partner_input>") or line.count("<input>") > 1:
        raise ValueError("there is more after </partner_input>")
    sides = [values, partner_values]
    scenario = np.array([counts, sides[viewer], sides[1 - viewer]], np.float32)

    if outcome := NO_DEAL.get(output.partition(" ")[0]):
        return Dialogue(origin, scenario, messages, None, outcome), viewer
    if not re.fullmatch(r"(item0=\d+ item1=\d+ item2=\d+ ?){2}", output):
        raise ValueError(f"<output> must hold six item counts, or one of {', '.join(NO_DEAL)}")
    shares = np.array([int(n) for n in re.findall(r"=(\d+)", output)]).reshape(2, 3)
    if shares.sum(axis=0).tolist() != counts:
        raise ValueError("the shares in <output> do not add up to the counts")
    return Dialogue(origin, scenario, messages, GAME.by_item(shares[viewer]), "deal"), viewer


def _section(line: str, tag: str) -> str:
    _, opened, rest = line.partition(f"<{tag}>")
    inside, closed, _ = rest.partition(f"</{tag}>")
    if not (opened and closed):
        raise ValueError(f"<{tag}> ... </{tag}> is missing")
    return inside.strip()


def _read_input(line: str, tag: str) -> tuple[list[int], list[int]]:
    words = _section(line, tag).split()
    if len(words) != 6 or not all(word.isdecimal() and len(word) < 7 for word in words):
        raise ValueError(f"<{tag}> must hold six whole numbers: a count and a value for book, hat and ball")
    counts, values = [int(word) for word in words[::2]], [int(word) for word in words[1::2]]
    if max(counts) > max(GAME.max_counts):
        raise ValueError(f"<{tag}> has a count above the limit of {max(GAME.max_counts)}")
    if not np.dot(counts, values):
        raise ValueError(f"nothing in <{tag}> has any value")
    return counts, values


def _read_messages(dialogue: str) -> tuple[int, tuple[tuple[int, str], ...]]:
    """The viewer's seat, and the messages with one speaker's consecutive ones joined."""
    speakers: list[str] = []
    messages: list[str] = []
    for message in filter(str.strip, dialogue.split("<eos>")):
        speaker, _, text = (part.strip() for part in message.partition(":"))
        if speaker not in ("you", "them"):
            raise ValueError("a message starts with neither YOU: nor THEM:")
        if text == "<selection>":
            continue
        if speakers[-1:] == [speaker]:
            messages[-1] += f" . {text}"
        else:
            speakers.append(speaker)
            messages.append(text)
    return int(speakers[:1] == ["them"]), tuple((at % 2, text) for at, text in enumerate(messages))


DEALORNODEAL = Published("dealornodeal", "deal_or_no_dialog", CREDIT, "CC BY-NC 4.0", GAME, FILES, read_split)
