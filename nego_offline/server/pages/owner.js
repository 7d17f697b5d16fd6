import { briefFields } from "./brief-form.js";
import { $, ACTS, bubble, call, element, extendLog, handler, offerControls, poll, spaced, table } from "./common.js";

let models, readBrief, readOffer, talk, listed, before;

const api = (path, body) => call(path, body, { Authorization: `Bearer ${sessionStorage.getItem("nego-token")}` });
const statusOf = ({ status, sale, needs_owner }) => ({
  className: `status ${needs_owner ? "pending" : status}`,
  textContent: [status === "pending" ? "needs your yes" : spaced(status), sale, needs_owner && "wrote to you"]
    .filter(Boolean)
    .join(", "),
});
const nameOf = (each) => [each.title, each.model, each.study && "study"].filter(Boolean).join(" · ");

function chooseModel() {
  readBrief = briefFields($("fields"), models[$("model").selectedIndex].examples);
}

async function start() {
  const number = (id) => ($(id).value ? $(id).valueAsNumber : null);
  const { id } = await api("conversations", {
    model: models[$("model").selectedIndex].name,
    brief: readBrief(),
    minimum: number("minimum"),
    firmness: number("firmness"),
    style: $("style").value || null,
    approval: $("approval").checked,
  });
  if ($("opens").checked) await api(`conversations/${id}/messages`, {});
  await watch(id);
  $("copy").focus();
}

async function refreshList() {
  const chosen = $("filter").value === "needs_owner" ? { needs_owner: true } : { status: $("filter").value };
  const filters = Object.entries({ limit: 20, before, ...chosen, code: $("code").value.trim() });
  const page = await api(`conversations?${new URLSearchParams(filters.filter(([, value]) => value))}`);
  page.current = talk?.id;
  if (JSON.stringify(page) === JSON.stringify(listed)) return;
  listed = page;
  const item = (each) => {
    const when = element("div", { className: "quiet" }, new Date(each.updated).toLocaleString());
    const onclick = handler("list-error", () => watch(each.id));
    const properties = { id: `talk-${each.id}`, className: "row", onclick, ariaCurrent: each.id === talk?.id };
    const name = element("span", { className: "grow" }, nameOf(each), when);
    return element("li", {}, element("button", properties, name, element("span", statusOf(each))));
  };
  const focused = document.activeElement.id;
  const none = element("li", { className: "quiet" }, "None.");
  $("list").replaceChildren(...(page.conversations.length ? page.conversations.map(item) : [none]));
  if (focused.startsWith("talk-")) $(focused)?.focus();
  $("older").disabled = !page.next;
  $("newest").disabled = !before;
}

async function refreshResults() {
  const rows = await api("results");
  const cell = (figure, format = (number) => number.toFixed(1)) => {
    if (!figure) return "-";
    const ends = figure.low === null ? "" : `${format(figure.low)} to ${format(figure.high)}`;
    return element("span", {}, format(figure.mean), element("div", { className: "quiet" }, ends));
  };
  const part = (study) => {
    const own = rows.filter((row) => row.study === study);
    const cells = (row) => [
      own.some((other) => other !== row && other.model === row.model) ? `${row.model} ${row.checksum}` : row.model,
      `${row.finished} of ${row.begun}`,
      cell(row.deal_rate, (share) => `${Math.round(share * 100)}%`),
      cell(row.payoff),
      ...(study ? [cell(row.partner_payoff), cell(row.rating)] : []),
    ];
    const more = study ? ["visitor's payoff", "rating"] : [];
    const header = [study ? "in the study" : "model", "finished", "deal rate", "mean payoff", ...more];
    return own.length ? [table(header, own.map(cells))] : [];
  };
  const amounts = (row) => (money) => {
    const shares = Object.entries(money.shares ?? {}).map(([name, share]) => `${name} ${Math.round(share * 100)}%`);
    const amount = (figure) => cell(figure, (number) => number.toFixed(2));
    const name = element("span", {}, `${row.model}, in ${money.currency}`, element("div", { className: "quiet" }, shares.join(", ")));
    return [name, money.conversations, amount(money.revenue), amount(money.profit), amount(money.profit_gain)];
  };
  const takings = rows.filter((row) => !row.study).flatMap((row) => row.money.map(amounts(row)));
  const header = ["for each conversation", "begun", "revenue", "profit", "gain over the largest share"];
  $("results").replaceChildren(...part(true), ...part(false), ...(takings.length ? [table(header, takings)] : []));
}

function said(turn, at) {
  const owners = talk.owners_turns.includes(at);
  const doubt = turn.condition ? `, on the condition "${turn.condition}"` : turn.intent === "unclear" ? ", unclear" : "";
  const move = [ACTS[turn.act], talk.readings[at]].filter(Boolean).join(": ") + doubt;
  const note = element("div", { className: "row quiet" }, element("span", { className: "grow" }, move));
  const made = bubble(!turn.speaker, turn.speaker ? "Partner" : owners ? "You" : "Agent", turn.text, note);
  if (turn.speaker || owners) return made;
  const why = element("div", { hidden: true });
  const button = element("button", { className: "small", ariaExpanded: false }, "Why?");
  button.onclick = handler("error", async () => {
    const { reason, options } = await api(`conversations/${talk.id}/turns/${at}/why`);
    const returns = (option) => option.returns.map((points) => points.toFixed(1)).join(" / ") || "-";
    const rows = options.map((option) => [option.move, option.probability.toFixed(2), returns(option)]);
    why.replaceChildren(element("p", {}, reason));
    if (rows.length) why.append(table(["top moves", "probability", "return at 10 / 50 / 90%"], rows));
    why.hidden = !why.hidden;
    button.ariaExpanded = !why.hidden;
    why.scrollIntoView({ block: "nearest" });
  });
  note.append(button);
  made.append(why);
  return made;
}

function show(next) {
  if (JSON.stringify(next) === JSON.stringify(talk)) return;
  if (next.id !== talk?.id) {
    $("log").replaceChildren();
    readOffer = offerControls($("terms"), next.offer_schema, next.standing?.offer);
    $("link").value = new URL(`.${next.link}`, location).href;
    $("copy").textContent = "Copy";
    $("text").value = $("error").textContent = "";
  }
  talk = next;
  const { standing, status, done } = talk;
  const { minimum, listing, customer, rating, comment, code } = talk;
  const facts = Object.entries({ ...talk.brief, minimum, listing, customer, rating, comment, code })
    .map(([name, value]) => [spaced(name), typeof value === "string" ? value : JSON.stringify(value)])
    .filter(([, value]) => !["", "null", "{}"].includes(value));
  $("facts").textContent = facts.map((fact) => fact.join(": ")).join(" · ");
  $("title").textContent = nameOf(talk);
  Object.assign($("status"), statusOf(talk));
  const kind = { deal: "Deal", pending: "Agreed, if you approve" }[status];
  const offer = standing && `${kind ?? (standing.yours ? "Your side's offer" : "Their offer")}: ${standing.words}`;
  $("standing").textContent = done && status !== "deal" ? "No deal." : (offer ?? "No offer yet.");
  $("approve").hidden = $("decline").hidden = status !== "pending";
  $("accept").hidden = status !== "taken_over" || !standing || standing.yours;
  $("charge").hidden = done;
  $("charge").textContent = talk.taken_over ? "Hand back" : "Take over";
  $("manual").hidden = done ? !talk.sale : !talk.taken_over;
  $("offer").hidden = $("moves").hidden = done;
  $("talk").hidden = false;
  extendLog($("log"), talk.turns, said);
}

async function refreshTalk() {
  const fresh = talk && (await api(`conversations/${talk.id}`));
  if (fresh && fresh.id === talk.id && fresh.turns.length >= talk.turns.length) show(fresh);
}

async function watch(id) {
  show(await api(`conversations/${id}`));
  history.replaceState(null, "", `#talk=${id}`);
  $("title").focus();
  await refreshList();
}

async function act(route, body = {}) {
  await api(`conversations/${talk.id}/${route}`, body);
  await Promise.all([refreshTalk(), refreshList(), talk.taken_over || refreshResults()]);
}

async function write(message) {
  try {
    await act("owner-messages", message);
  } catch (error) {
    if (error.field !== "past_minimum") throw error;
    const problem = error.message.split(" If you mean it")[0];
    if (!confirm(`${problem} Send it all the same?`)) throw new Error(`${problem} It was not sent.`);
    await act("owner-messages", { ...message, past_minimum: true });
  }
}

async function open() {
  $("login").hidden = false;
  models = await api("models");
  const label = (each) => `${each.name}${each.simulated ? " (trained on simulated play)" : ""}`;
  $("model").replaceChildren(...models.map((each) => new Option(label(each), each.name)));
  chooseModel();
  $("login").hidden = true;
  $("desk").hidden = false;
  poll(() => Promise.all([refreshList(), refreshTalk()]), 2);
  poll(refreshResults, 15);
  await Promise.all([refreshList(), refreshResults(), given.has("talk") && watch(given.get("talk"))]);
}

const turnTo = (page) =>
  handler("list-error", () => {
    before = page();
    return refreshList();
  });
const move = (made) => handler("error", () => write({ move: made() }));

$("model").onchange = chooseModel;
$("start").onsubmit = handler("start-error", start);
$("filter").onchange = $("code").onchange = $("newest").onclick = turnTo(() => null);
$("older").onclick = turnTo(() => listed.next);
$("copy").onclick = handler("error", async () => {
  $("link").select();
  if (!isSecureContext) throw new Error("A page copies only over HTTPS. The link is selected: copy it yourself.");
  await navigator.clipboard.writeText($("link").value);
  $("copy").textContent = "Copied";
});
$("charge").onclick = handler("error", () => act(talk.taken_over ? "hand-back" : "take-over"));
for (const route of ["approve", "decline"]) {
  $(route).onclick = handler("error", () => act(route, { deal: talk.standing.offer }));
}
$("accept").onclick = move(() => ({ act: "accept", offer: talk.standing.offer }));
$("offer").onsubmit = move(() => ({ act: "propose", offer: readOffer() }));
$("quit").onclick = handler(
  "error",
  () => confirm("End this conversation without a deal?") && act("owner-messages", { move: { act: "quit" } }),
);
$("say").onsubmit = handler("error", async () => {
  const text = $("text").value;
  await write({ text, move: $("only-words").checked ? { act: "talk" } : null });
  $("text").value = $("text").value.replace(text, "");
});
$("login").onsubmit = handler("login-error", () => {
  sessionStorage.setItem("nego-token", $("token").value.trim());
  return open();
});

// The printed address has the token after its #, which a browser sends to no server.
const given = new URLSearchParams(location.hash.slice(1));
if (given.has("token")) {
  sessionStorage.setItem("nego-token", given.get("token"));
  history.replaceState(null, "", location.pathname);
}
if (sessionStorage.getItem("nego-token")) handler("login-error", open)();
else $("login").hidden = false;
