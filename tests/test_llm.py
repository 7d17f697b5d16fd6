"""A language model as reader, speaker and opponent, behind a mock server and a real one."""

import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from served import ITEMS, Talk, running

import nego_offline as nego

SALE = nego.PriceBrief("seller", 200, title="Lamp")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((request, self.headers["Authorization"]))
        answer = self.server.reads if "response_format" in request else self.server.says
        message = {"role": "assistant", "content": answer}
        status, body = (
            self.server.status,
            {"choices": [{"message": message, "finish_reason": self.server.finish}]},
        )
        if refused := request.keys() & self.server.refuses:
            status, body = 400, {"error": {"message": f"Unsupported parameter: '{min(refused)}'."}}
        elif len(self.server.requests) in self.server.busy:
            status, body = 429, {"error": {"message": "Slow down."}}
        elif status != 200:
            body = {"error": {"message": f"No such model for {self.headers['Authorization']}\x1b[2J."}}
        body = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        for byte in body[: self.server.trickled]:
            self.wfile.write(bytes([byte]))
            time.sleep(0.05)
        self.wfile.write(body[self.server.trickled :])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(requests=[], reads="", says="Hm.", status=200, trickled=0)
        vars(server).update(finish="stop", refuses=set(), busy=())
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def talk_with(server, brief=SALE, minimum=141, timeout=10):
    return nego.Conversation(
        brief, "hardliner", 0, minimum, llm=nego.LanguageModel(server.url, "mock", timeout)
    )


def reading(act, offer=None, condition=None):
    return json.dumps({"act": act, "offer": offer, "condition": condition})


def test_it_reads_and_words_and_sees_nothing_private(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    server.reads, server.says = reading("propose", 150), "Kind of you, but I'm asking $200."
    assert talk_with(server).reply("I can do 150").text == server.says
    pool = nego.DivisionBrief({"book": 1, "hat": 2}, {"book": 7321, "hat": 4567})
    server.reads = reading("propose", {"book": 0, "hat": 2})
    talk_with(server, pool, 8111).reply("i want the hats")
    assert [key for _, key in server.requests] == ["Bearer made-up-key"] * 4
    assert not any(secret in str(server.requests) for secret in ("141", "7321", "4567", "8111"))


@pytest.mark.parametrize(
    ("said", "text"), [(reading("accept"), "nice weather"), (reading("propose", 200), "doscientos")]
)
def test_a_move_that_the_model_alone_finds_is_asked_about(server, said, text):
    talk = talk_with(server)
    talk.reply(None)
    server.reads = said
    assert re.search(r"\$200.*\?$", talk.reply(text).text) and not talk.done


def test_a_weak_yes_is_asked_about_though_the_model_takes_it_for_one(server):
    talk = talk_with(server)
    talk.reply(None)
    server.reads = reading("accept")
    assert talk.reply("haha ok").intent == "agree" and not talk.done


@pytest.mark.parametrize(
    "said", ["la la la", "[]", reading("propose", -5), reading("shout"), reading("accept"), '{"act": 1}']
)
def test_an_illegal_reading_leaves_the_built_in_one(server, said):
    server.reads, talk = said, talk_with(server)
    with pytest.warns(UserWarning, match="no legal move"):
        talk.reply("I can do 150")
    assert talk.turns[0].offer == 150 and not talk.turns[0].in_doubt


@pytest.mark.parametrize(
    "words",
    [
        "Deal!",
        'draft": "My price is $200.',
        "I'm asking $150.",
        "I'm asking $200, with free delivery.",
        "I'm asking $200, down from 900.",
        "",
        "<think>I should say that I'm asking $200.",
        "blah " * 900,
    ],
)
def test_words_that_do_not_read_back_are_not_said(server, words):
    server.says = words
    assert talk_with(server).reply(None) == nego.Conversation(SALE, "hardliner", 0, 141).reply(None)


@pytest.mark.parametrize(
    ("fault", "warning"), [({"status": 500}, "failed"), ({"trickled": 40}, "no answer in 0.5 s")]
)
def test_a_failing_server_costs_one_warning_and_not_the_conversation(server, fault, warning):
    vars(server).update(fault)
    talk = talk_with(server, timeout=0.5 if "trickled" in fault else 10)
    with pytest.warns(UserWarning, match=warning) as warned:
        assert talk.reply("I can do 150").offer == 200 and talk.reply("deal").act == "accept"
    assert len(warned) == 1 and talk.deal == 200


def test_a_reasoning_model_is_sent_only_what_it_takes_and_its_thinking_is_left_out(server):
    server.refuses, server.says = (
        {"max_tokens", "temperature"},
        "<think>\nUnder 150?\n</think>\nI'm asking $200!",
    )
    llm = nego.LanguageModel(server.url)
    for _ in range(2):
        assert nego.Conversation(SALE, "hardliner", 0, 141, llm=llm).reply(None).text == "I'm asking $200!"
    assert ["temperature" in request for request, _ in server.requests] == [True, False, False]
    assert server.requests[-1][0]["max_completion_tokens"] > 1000


def test_an_answer_that_was_cut_off_is_never_said_and_the_next_one_is(server):
    server.finish, server.says, talk = "length", "I'm asking $200, and", talk_with(server)
    with pytest.warns(UserWarning, match="cut off"):
        assert talk.reply(None).text != server.says
    server.finish, server.says = "stop", "Sorry, I'm asking $200."
    assert talk.reply(nego.Move("propose", 120)).text == server.says


EVALUATE = "evaluate --model hardliner --game price --scenarios 1 --json --opponent llm --llm".split()


@pytest.mark.parametrize(("busy", "forfeits"), [((), 0), ((2,), 0), ((2, 3, 4), 1)])
def test_as_an_opponent_it_is_asked_again_and_a_failure_forfeits_one_game(server, nego, busy, forfeits):
    server.says, server.busy = "Deal.", busy
    result = json.loads(nego(*EVALUATE, server.url).stdout)
    assert result["overall"]["agent"]["agreement"]["mean"] == 1 - forfeits / 4
    assert result["forfeits"] == (
        {"llm": {"The language model failed (429: Slow down)": 1}} if forfeits else {}
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 404}, r"404: No such model for Bearer its key\x1b"),
        ({"finish": "length"}, "cut off"),
        ({"says": "<think>Hm.</think>"}, "empty"),
    ],
)
def test_an_evaluation_fails_with_the_cause_if_its_opponent_never_speaks(
    server, nego, monkeypatch, fault, cause
):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    vars(server).update(fault)
    result = nego(*EVALUATE, server.url)
    assert result.exit_code and cause in result.stderr and len(server.requests) == 3


def test_an_evaluation_says_how_many_messages_made_no_move(server, nego):
    server.says = "What a fine day."
    assert re.search(
        r"(\d+) of the language model's \1 messages made no move", nego(*EVALUATE, server.url).stderr
    )
    assert "go together" in nego(*EVALUATE[:-1]).stderr


def test_the_server_takes_a_language_model_and_wordings_for_the_games_that_they_fit(server, nego, tmp_path):
    (wordings := tmp_path / "shop.toml").write_text('[seller]\nhold = "Our price is still {price}."')
    flags = "--model", "price", "--model", "division", "--model", "hardliner", "--wordings", wordings
    server.says, server.reads = "Welcome! I'm asking $200.", reading("propose", 120)
    with running(*flags, "--llm", server.url) as (_, client):
        talk = Talk(client, "price-hardliner")
        assert talk.post("messages")["turn"]["text"] == server.says
        server.says = "Yours for $20."
        assert "Our price is still $200." in talk.say("120")["turn"]["text"]
        assert Talk(client, "division", ITEMS).post("messages")["turn"]["text"]
    assert "no occasion 'seller.hold'" in nego("serve", "--model", "division", "--wordings", wordings).stderr


@pytest.mark.filterwarnings("error:The language model (failed|gave no answer)")
def test_a_real_server_speaks_the_protocol():
    """So small a model as runs on a CPU shows the plumbing only."""
    if not (url := os.environ.get("NEGO_TEST_LLM")):
        pytest.skip("set NEGO_TEST_LLM to the address of a llama.cpp server to run this test")
    llm = nego.LanguageModel(url, timeout=120)
    assert llm.ask([{"role": "user", "content": "Say hello."}])
    talk = nego.Conversation(SALE, "hardliner", 0, 141, llm=llm)
    assert "200" in talk.reply("I can do 150").text or talk.turns[0].in_doubt
    assert talk.turns[0].move == nego.Move("propose", 150) or talk.turns[0].in_doubt
