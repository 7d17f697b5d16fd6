"""Measures the DealOrNoDeal figures of docs/results.md: three seeds of each style, with default settings.

Each model comes from a real `nego run`, which is timed. Runs that are already in --out are kept.
"""

from pathlib import Path

import click
from study import Study, jobs_option

from nego_offline.learning.evaluation import CLONE
from nego_offline.learning.styles import STYLES
from nego_offline.reports.tables import metrics_table, table


def target_rows(study: Study) -> list[list[str]]:
    careful, neutral, bold = (f"fine-tuned {style}" for style in STYLES)
    script = study.best_script
    game, deal, figure = "points_per_game", "points_per_deal", study.figure
    return [
        [
            "offline neutral - clone, against the clone, points a game",
            "1.0",
            *figure(game, "offline neutral", CLONE, CLONE),
        ],
        ["fine-tuned - offline neutral, points a game", "0.5", *figure(game, neutral, "offline neutral")],
        [
            f"fine-tuned neutral - best script ({script}), points a game",
            "0.2",
            *figure(game, neutral, script),
        ],
        [
            "fine-tuned neutral's Pareto share, against the clone",
            "0.85",
            *figure("pareto_optimal", neutral, None, CLONE),
        ],
        ["conservative - aggressive, agreement", "0.10", *figure("agreement", careful, bold)],
        ["aggressive - conservative, points a deal", "1.0", *figure(deal, bold, careful)],
    ]


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="runs/benchmark/division", show_default=True)
@jobs_option
def main(out: Path, jobs: int) -> None:
    study = Study("dealornodeal", out, jobs)
    building = ["`nego build-buffer`, seconds", "20", f"{study.build['seconds']:.0f}", ""]
    rows = [study.parser_row("0.92"), *target_rows(study), building, *study.cost_rows()]
    targets = table(["measure", "target", "measured", "by seed"], rows)
    tables = metrics_table(study.table()), metrics_table(study.table(CLONE)), study.by_opponent()
    click.echo("\n\n".join([study.heading(), targets, *tables]))


if __name__ == "__main__":
    main()
