"""Times each ready model's slowest reply to a family of long messages, and to the message after one.

It uses public names alone, so that PYTHONPATH can point it at another version.
"""

import gc
import random
import time
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

import click

import nego_offline as nego
from nego_offline.display import markdown

LENGTH = 5_000  # characters: no longer message is read
REPEATS = 40, 130, 290, 490, 990, LENGTH  # the slowest messages are those just short of a limit
CONTRACT = nego.TermsBrief(
    {
        "price": {8000: 45, 12000: 0},
        "delivery": {14: 25, 56: 0},
        "warranty": {"none": 0, "one year": 12, "two years": 18},
        "support": {"standard": 0, "premium": 12},
    },
    steps={"price": 100, "delivery": 7},
    units={"price": "$", "delivery": "days"},
)
# For each game: a brief, an ordinary message, and pieces of its own to repeat.
GAMES: dict[str, tuple[Any, str, list[str]]] = {
    "price": (nego.PriceBrief("seller", 200), "Would you take 120?", ["20 off and i ", "half price "]),
    "division": (
        nego.DivisionBrief({"book": 1, "hat": 2, "ball": 3}, {"book": 4, "hat": 0, "ball": 2}),
        "I want the book and 2 balls",
        ["hat ", "rest ", "i take 1 ball but you get a hat {word} "],
    ),
    "terms": (CONTRACT, "$11,000 with premium support", ["price ", "no warranty ", "premium or ", "a day, "]),
}
PIECES = [
    *("1 ", "{number} ", "${number}, ", "15% ", "two fifty ", "-5 ", "1", "1,", "a", "{word} ", "{word}? "),
    *(" ", "\n", ".", "ok, ", "if ", "not but ", "and i ", '"a" ', "\u2018", "\u4e2d ", "{symbol}, "),
    *("is it still ", "wife has ", "need to see ", "what if ", "{number} {word} {word} {word} {word}? "),
]


def messages(pieces: list[str]) -> Iterator[tuple[str, str]]:
    """Each piece so many times, and then made-up words, which cost the most. With each comes its name."""
    rng = random.Random(0)

    def repeated(piece: str, times: int) -> str:
        return "".join(
            piece.format(
                number=rng.randrange(2, 400),
                word="".join(rng.choices(ascii_lowercase, k=4)),
                symbol=chr(rng.randrange(0x1F300, 0x1F600)),
            )
            for _ in range(times)
        )

    for piece in pieces:
        for times in REPEATS:
            for words in (0, 450, 900):
                text = repeated(piece, times) + repeated(" {word}", words)
                yield f"{times} of {piece!r}, {words} words", text[:LENGTH]
                if len(text) >= LENGTH:
                    break


def milliseconds(talk: nego.Conversation, text: str) -> float:
    gc.disable()  # a full collection costs what the whole process holds, and may fall in any reply
    started = time.process_time()
    talk.reply(text)
    seconds = time.process_time() - started
    gc.enable()
    return 1000 * seconds


@click.command(help=__doc__)
def main() -> None:
    rows = []
    for game, (brief, ordinary, pieces) in GAMES.items():
        agent, replies, later = nego.load_agent(game), [], []
        for at, (name, text) in enumerate(messages(PIECES + pieces)):
            talk = agent.negotiate(brief, seed=0)
            if at % 2 == 0:  # every other one comes in mid-talk
                talk.reply(ordinary)
            replies.append((milliseconds(talk, text), name))
            later.append(milliseconds(talk, ordinary))
        slowest, name = max(replies)
        rows.append([game, str(len(replies)), f"{slowest:.0f}", f"{max(later):.0f}", name])
    click.echo(markdown(["game", "messages", "slowest reply, ms", "the one after, ms", "slowest for"], rows))


if __name__ == "__main__":
    main()
