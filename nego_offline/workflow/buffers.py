"""build_buffer, inspect and export."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, cast

from ..buffer.contents import Buffer
from ..buffer.file import as_buffer
from ..core.corpus import Corpus
from ..core.language import Brief
from ..errors import MissingExtra, NegoError
from ..files import Place, is_sqlite, names_database
from ..interop.d3rlpy import export_d3rlpy, is_d3rlpy_file, summarise_d3rlpy
from ..logs.build import write_buffer
from ..logs.context import Context
from ..logs.datasets import read_dataset
from ..logs.formats import Logs
from ..logs.mapping import Columns
from ..logs.reader import read_logs
from ..progress import listener
from .results import ExportResult


def build_buffer(
    out: Place | None = None,
    *,
    dataset: str | None = None,
    logs: Logs | Sequence[Logs] | None = None,
    columns: Columns = None,
    facts: Logs | None = None,
    side: str | None = None,
    brief: Brief | Place | None = None,
    context: Context = None,
    redact: bool = False,
    data_dir: Place | None = None,
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Buffer:
    """Parse a corpus, or your own logs, into a buffer: the file `out`, or buffers/NAME.h5.

    `logs` is a file, a folder or a DataFrame, or a list of them. `facts` is a second table to join to them.
    `columns` maps this package's column names to yours: as "dialogue=thread_id,text=body", a TOML file or a
    dictionary. `side` is the one role or speaker to learn from. In logs of contracts, `brief` gives that
    side's points. `context` names the columns of a sale that the agent takes as inputs.
    With `redact`, the buffer holds no text, names or ids. With several `workers`, text is read on Ray.

    Logs are read as follows:

    - Text files (`.csv`, `.tsv`, `.txt`, `.json`, `.jsonl`) are UTF-8. Of a workbook's sheets, the one whose
      header fits best is read. The keys beside a JSON object's `messages` hold for each message, and nested
      fields are read five deep. Exports that were joined into one file may each order their columns anew.
    - A folder is read at any depth, without its hidden files and `facts`. In a folder of Parquet files,
      which may be `facts` too, a subfolder such as `month=3` adds that column.
    - A server's export is read without `columns` and `facts` when it is given beside other logs.
    - `NA` and `null` are empty cells. A row with no text, offer or act gives values, and is no message.
    - The file's other numbers settle whether `1.750` or `1,750` has a thousands mark. If they do not, an
      amount with a currency or a comma has one, and a bare `1.750` is refused. A dialogue's messages are
      read in the currency that they name most. A `currency` column must name only one.
    - Dates may be in words or numbers, with a time such as `19:00` or `7 PM`, and a zone such as `+02:00` or
      `PST`. `CST` is American and `BST` British. A vague zone, such as `IST`, must be the file's only one.
    - A thread that just stops counts as left by the side that was to answer. An accept that names a
      mistyped amount takes the offer that stood.
    - A dialogue's context is its first cell in each column. A column holds numbers if most cells do, unless
      its name ends in `id`, `sku`, `code`, `category`, `type` or `kind`. A rise in `stock` is a restocking.
      If it never falls and over 5% of the listings sold more, it is taken as the stock at the export.

    A corpus's files lie in `data_dir`, or in a subfolder named after the dataset. `train` is required.
    `validation` (or `val`, `valid`, `dev`) and `test` are read if present. These layouts work:

    - As published: `train.txt` for DealOrNoDeal, with lines of up to 100,000 characters, `train.json` for
      CraigslistBargain, and `casino_train.json` for CaSiNo.
    - Hugging Face's `deal_or_no_dialog` and `craigslist_bargains`: `train.jsonl`, `train.json`,
      `train.parquet`, or shards such as `data/train-00000-of-00002.parquet` and `default/train/0000.parquet`.
      That CraigslistBargain gives fewer sales, because those without dialogue acts have no known outcome.

    The files are UTF-8. Letter case, a BOM, blank lines and line endings do not matter. A malformed line or
    dialogue stops the build. A sale without its price, target or roles is dropped and counted. A file that
    differs from the published one is read with a note, which is the only sign that it may be incomplete.
    """
    how = {"columns": columns, "facts": facts, "side": side, "brief": brief, "context": context}
    corpus = read_corpus(dataset, logs, data_dir, seed, **how)
    return write_buffer(
        corpus, Path(out or f"buffers/{corpus.name}.h5"), overwrite=overwrite, redact=redact, workers=workers
    )


def read_corpus(
    dataset: str | None, logs: Logs | Sequence[Logs] | None, data_dir: Place | None, seed: int, **how: Any
) -> Corpus:
    if bool(dataset) == (logs is not None):
        raise NegoError("Give either --dataset NAME or --logs FILE.")
    if dataset and (flags := [flag for flag, value in how.items() if value is not None]):
        raise NegoError(f"--{flags[0]} is for --logs, not for a --dataset.")
    folder = Path(data_dir) if data_dir else None
    corpus = read_dataset(str(dataset), folder, seed) if logs is None else read_logs(logs, seed, **how)
    listener().label(corpus.source == "simulated")
    return corpus


def inspect(file: Buffer | Place) -> dict[str, Any]:
    """Summarise a buffer, or one of d3rlpy's own files."""
    if not isinstance(file, Buffer) and is_d3rlpy_file(Path(file)):
        return summarise_d3rlpy(Path(file))
    return as_buffer(file).summary()


def export(
    file: Buffer | Place,
    out: Place,
    *,
    format: str | None = None,
    split: str = "train",
    overwrite: bool = False,
    game: str | None = None,
    unfinished: bool = False,
) -> ExportResult:
    """Write one split of a buffer in d3rlpy's format, or the conversations of a server's store as logs.

    A store is an SQLite file or a URL. Its logs cover one `game`. `unfinished` adds open conversations.
    """
    is_store = not isinstance(file, Buffer) and (names_database(file) or is_sqlite(Path(file).expanduser()))
    if format is not None and format.lower() != ("logs" if is_store else "d3rlpy"):
        raise NegoError(f"Unknown format {format!r}. A buffer is written as d3rlpy's, and a store as logs.")
    if is_store:
        try:
            from ..server.export import export_store
        except ModuleNotFoundError as error:
            raise MissingExtra("Exporting a store", "serve") from error
        return cast(ExportResult, export_store(cast(Place, file), Path(out), game, unfinished, overwrite))
    if game or unfinished:
        raise NegoError(f"--game and --unfinished are for a server's store, and {file} is none.")
    buffer = as_buffer(file)
    with redirect_stderr(io.StringIO()):  # d3rlpy's old Gym prints a notice
        export_d3rlpy(buffer, Path(out), split, overwrite)
    episodes, actions = len(buffer.split(split).episodes["seat"]), len(buffer.game.action_names)
    written = {"path": str(out), "format": "d3rlpy", "split": split, "episodes": episodes, "actions": actions}
    return cast(ExportResult, written | {"simulated": buffer.provenance.simulated})
