"""Says which parts of a large buffer training and evaluation use, since they do not read it all."""

from ..buffer.contents import Buffer
from ..buffer.split import MOST_PARTNERS
from ..learning.selfplay import MOST_SCENARIOS
from ..learning.settings import OfflineSettings
from .stages import MESSAGES_MINED


def training_samples(buffer: Buffer, settings: OfflineSettings) -> list[str]:
    """A sentence for each sample that a run takes. A buffer that is used whole has none."""
    train, spoken = buffer.split("train"), buffer.game.spec.language
    sizes = [len(train.logged_episodes), len(train.dialogues["moves"]), len(train.messages["text"])]
    samples = {
        "The partner model is fitted to at most {:,} of the {:,} training episodes": MOST_PARTNERS,
        "Self-play takes its scenarios from at most {:,} of the {:,} training dialogues": MOST_SCENARIOS,
        "Wordings are mined from at most {:,} of the {:,} training messages": MESSAGES_MINED,
    }
    said = [
        f"{words.format(most, size)}, evenly spaced."
        for (words, most), size in zip(samples.items(), sizes, strict=True)
        if spoken and size > most
    ]
    if not said:
        return []
    drawn = f"{settings.epoch_size:,} of the {train.bounds[-1]:,} training transitions"
    return [f"An offline epoch draws at most {drawn}, at random from all of them.", *said]
