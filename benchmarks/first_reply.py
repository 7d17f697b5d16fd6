"""Times a new process from its imports to a DealOrNoDeal model's first reply, and then further replies.

It uses public names alone, so that PYTHONPATH can point it at another version.
"""

import resource
import sys
import time

import click

SAID = (
    "I'd like the hats and the ball",
    "no, I need both hats",
    "I take the ball and one hat",
    "one hat for me",
)


@click.command(help=__doc__)
@click.argument("model")
def main(model: str) -> None:
    started = time.perf_counter()
    import nego_offline as nego

    agent = nego.load_agent(model)
    brief = nego.DivisionBrief(
        counts={"book": 2, "hat": 2, "ball": 1}, values={"book": 1, "hat": 3, "ball": 2}
    )
    agent.negotiate(brief, seed=0).reply(SAID[0])
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )

    started, replies = time.process_time(), 0
    for talk in (agent.negotiate(brief, seed=seed) for seed in range(50)):
        replies += len([talk.reply(text) for text in SAID if not talk.done])
    each = (time.process_time() - started) / replies * 1000
    click.echo(
        f"The first reply: {seconds:.2f} seconds and {megabytes:.0f} MB. Later ones: {each:.1f} ms each."
    )


if __name__ == "__main__":
    main()
