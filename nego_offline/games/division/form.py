"""A division on the server's pages."""

from dataclasses import replace

from ...core.form import FULL_SCORE, Control, Entry, Form
from .brief import DivisionBrief
from .game import Share
from .language.speaker import list_items


class DivisionForm(Form):
    brief: DivisionBrief
    about = "It divides a pool of items."
    entries = (
        Entry("items", "counts", "Items", "What is on the table, and what one of each is worth to you."),
        Entry("limit", "minimum", "Fewest points", "By default, 0."),
    )
    columns = "You get", "They get"

    @property
    def title(self) -> str:
        return f"Divide {list_items(dict(self.brief.counts))}"

    def controls(self) -> list[Control]:
        return [
            Control(item, item.replace("_", " "), tuple((n, f"{n} of {count}") for n in range(count + 1)))
            for item, count in self.brief.counts.items()
        ]

    def cells(self, offer: Share) -> dict[str, list[str]]:
        return {
            item: [f"{offer[item]} of {count}", f"{count - offer[item]} of {count}"]
            for item, count in self.brief.counts.items()
        }

    def goal(self) -> str:
        scale = FULL_SCORE / self.brief.unit
        values = {item: round(scale * value, 2) for item, value in self.brief.values.items()}
        return (
            f"Your points are the sum for what you get.\n{replace(self.brief, values=values).introduction()}"
        )
