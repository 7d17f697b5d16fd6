import gc
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from hypothesis import settings as hypothesis_settings
from panels import shorten
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from nego_cli.main import main
from nego_offline import build_buffer, offline_train
from nego_offline.games.division.simulated import simulate_corpus
from nego_offline.logs.build import write_buffer
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.garbage import seldom_collected

pytest.register_assert_rewrite("browsing")
# One thread here and in the commands that tests start: the tests run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("RAY_worker_niceness", "0")  # or the other tests starve its workers
torch.set_num_threads(1)
threadpool_limits(1)
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

CAMPING, SALES = (
    Path(__file__).parents[1] / "examples" / f"made-up-{name}" for name in ("camping.csv", "sales.jsonl")
)
HOLIDAY = CAMPING.with_name("made-up-holiday")
DATA = Path(os.environ.get("NEGO_DATA_DIR") or Path(__file__).parents[2] / "shared" / "data").resolve()
# The slowest files start first, so that the workers end together.
SLOW = """
    real_buffers workers notebooks owner_pages pages safety conformance reading ranks checks ppo cores docs
""".split()


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would sort the files by their numbers of tests


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the garbage collector the libraries, which each full collection would walk for half a second."""
    with seldom_collected():
        collected = yield
    gc.freeze()
    return collected


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(SLOW)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def fault(name):
    """A file or folder as another program saves it. The test skips where the data folder lacks it."""
    if not (path := DATA / "faults" / name).exists():
        pytest.skip(f"faults/{name} is not in {DATA}; set NEGO_DATA_DIR to run this test")
    return path


@pytest.fixture(autouse=True)
def no_outside_data(monkeypatch, tmp_path):
    """No test reads the user's corpus folder or cache by accident, and each runs in its own folder."""
    monkeypatch.delenv("NEGO_DATA_DIR", raising=False)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr("nego_offline.logs.datasets.PAUSE", 0)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_corpus():
    if not any((folder / "train.txt").exists() for folder in (DATA, DATA / "dealornodeal")):
        pytest.skip(f"DealOrNoDeal is not in {DATA}; set NEGO_DATA_DIR to run this test")
    return read_dataset("dealornodeal", DATA)


@pytest.fixture(scope="session")
def real_sales():
    if not any((folder / "train.json").exists() for folder in (DATA, DATA / "craigslistbargain")):
        pytest.skip(f"CraigslistBargain is not in {DATA}; set NEGO_DATA_DIR to run this test")
    return read_dataset("craigslistbargain", DATA)


@pytest.fixture(scope="session")
def genius():
    if not (DATA / "genius" / "expected.csv").exists():
        pytest.skip(f"The GENIUS domains are not in {DATA}; set NEGO_DATA_DIR to run this test")
    return DATA / "genius"


@pytest.fixture
def holiday(tmp_path):
    """A copy of the example domain, free to be changed."""
    return shutil.copytree(HOLIDAY, tmp_path / "domains" / "holiday")


@pytest.fixture(scope="session")
def buffer(tmp_path_factory):
    return write_buffer(simulate_corpus(200), tmp_path_factory.mktemp("buffer") / "simulated.h5")


@pytest.fixture(scope="session")
def tiny():
    """Settings that train in a second or two."""
    return {
        "width": 16,
        "move_width": 8,
        "batch_size": 128,
        "least_epoch_size": 1,
        "clone_epochs": 2,
        "offline_epochs": 2,
        "finetune_epochs": 2,
        "games_per_epoch": 32,
        "updates_per_epoch": 3,
        "opponents_per_epoch": 8,
        "snapshot_interval": 2,
    }


@pytest.fixture
def config(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("nego_offline.evaluation.estimate.DRAWS", 2)
    (tmp_path / "tiny.toml").write_text("".join(f"{name} = {value}\n" for name, value in tiny.items()))
    return "--config", tmp_path / "tiny.toml"


@pytest.fixture
def short_panel(monkeypatch):
    shorten(monkeypatch.setattr)


@pytest.fixture(scope="session")
def model(buffer, tiny, tmp_path_factory):
    return offline_train(buffer, tmp_path_factory.mktemp("model"), **tiny)


def train_on(logs, settings, folder):
    return offline_train(build_buffer(folder / "buffer.h5", logs=logs), folder / "model", **settings)


@pytest.fixture(scope="session")
def sales_model(tiny, tmp_path_factory):
    return train_on(SALES, tiny, tmp_path_factory.mktemp("sales"))


@pytest.fixture(scope="session")
def camping_model(tiny, tmp_path_factory):
    return train_on(CAMPING, tiny, tmp_path_factory.mktemp("camping"))


@pytest.fixture
def nego():
    """Runs the command, and lets anything that would be a traceback fail the test."""
    return lambda *words, typed=None: CliRunner().invoke(
        main, [str(word) for word in words], typed, catch_exceptions=False
    )


@pytest.fixture(scope="session")
def postgres():
    """A cluster of its own, on a socket in its own folder."""
    debians = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    if not (initdb := shutil.which("initdb", path=os.pathsep.join([*debians, os.environ["PATH"]]))):
        pytest.skip("PostgreSQL's initdb is not installed; .ci/run installs it")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short

        def run(program, *flags):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *flags]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        shutil.chown(folder, user or os.geteuid())
        run("initdb", "--no-sync", "--username=nego", "--auth=trust", "--encoding=UTF8", "--no-locale")
        run("pg_ctl", "start", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield f"postgresql://nego@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "talks.db"
    from served import execute  # which imports the server

    execute(url := request.getfixturevalue("postgres"), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH; .ci/run installs it")
    quiet = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*quiet.split(), "--disable-sync"])
