import { $, ACTS, bubble, call, element, extendLog, handler, offerControls, poll, table } from "./common.js";

const here = location.pathname;
const WHO = { you: "You", agent: "Agent", owner: "Owner" };
const WAITING = {
  taken_over: "A person has taken over, and will answer here. You can come back later.",
  pending: "The deal waits for the owner's approval. You can come back later.",
};
const SALES = {
  held: ({ held_until }) => `It is held for you until ${new Date(held_until).toLocaleString()}.`,
  sold: () => "It is yours.",
  released: () => "It is no longer held for you.",
};
let shown, readOffer;

// A brief is lines of text, some of which are a table in Markdown.
function introduce(text) {
  const lines = text.split("\n");
  const cells = (line) => line.split("|").slice(1, -1).map((cell) => cell.trim());
  const [header, , ...rows] = lines.filter((line) => line.startsWith("|")).map(cells);
  const words = lines.filter((line) => line && !line.startsWith("|")).map((line) => element("p", {}, line));
  $("introduction").replaceChildren(...words, ...(header ? [table(header, rows)] : []));
  $("brief").hidden = false;
}

function said(turn) {
  const move = turn.offer ? `${ACTS[turn.act]}: ${turn.offer}` : "";
  const note = turn.text && move && element("div", { className: "quiet" }, move);
  return bubble(turn.by === "you", WHO[turn.by], turn.text || move || ACTS[turn.act], note);
}

function show(view) {
  // A slow answer may arrive after a later one.
  if (shown && (view.turns.length < shown.turns.length || JSON.stringify(view) === JSON.stringify(shown))) return;
  const { standing, purchase } = view;
  const ends = view.done && !(shown?.done && purchase);
  if (!shown) {
    $("heading").textContent = view.heading || "Negotiation";
    readOffer = offerControls($("terms"), view.offer_schema, standing?.offer);
    if (view.introduction) introduce(view.introduction);
  }
  shown = view;
  $("waiting").textContent = purchase
    ? `${SALES[purchase.sale](purchase)} What you write now goes to the owner.`
    : (WAITING[view.status] ?? "");
  $("standing").textContent = standing
    ? `${standing.yours ? "Your" : "Their"} offer: ${standing.words}`
    : "No offer yet. Make one, or say hello.";
  $("accept").disabled = !standing || standing.yours;
  $("controls").hidden = view.done && !purchase;
  $("table").hidden = $("offer").hidden = $("leave").hidden = view.done;
  $("outcome").hidden = !view.done;
  const earned = view.payoff === null ? "" : ` You earned ${+view.payoff.toFixed(1)} points out of 10.`;
  $("outcome").textContent = (view.status === "deal" ? `Deal: ${standing.words}.` : "No deal.") + earned;
  $("rate").hidden = !view.done || !view.introduction || Boolean(view.code);
  $("thanks").hidden = !view.code;
  $("code").textContent = view.code;
  if (view.done) $("brief").open = false;
  extendLog($("log"), view.turns, said);
  if (ends) $(view.code ? "thanks" : "outcome").focus();
  if (ends && purchase?.sale === "held") {
    // Whoever frames this page has its link, and so learns nothing new.
    parent.postMessage({ type: "nego:deal", detail: { ...purchase, deal: standing.offer } }, "*");
  }
}

const refresh = async () => show(await call(`${here}/state`));
const send = async (message) => show(await call(`${here}/messages`, message));

$("say").onsubmit = handler("error", async () => {
  const text = $("text").value;
  if (!text.trim()) return;
  await send({ text });
  $("text").value = $("text").value.replace(text, ""); // what was typed meanwhile stays
});
$("offer").onsubmit = handler("error", () => send({ move: { act: "propose", offer: readOffer() } }));
// It names the offer, so that one which has changed meanwhile is not accepted unseen.
$("accept").onclick = handler("error", () => send({ move: { act: "accept", offer: shown.standing.offer } }));
$("leave").onclick = () => $("leaving").showModal();
$("quit").onclick = handler("error", () => {
  $("leaving").close();
  return send({ move: { act: "quit" } });
});
$("rate").onsubmit = handler("error", async () => {
  const form = new FormData($("rate"));
  show(await call(`${here}/rating`, { rating: Number(form.get("rating")), comment: form.get("comment") }));
});

await handler("error", refresh)();
poll(async () => (shown?.done && !shown.purchase) || refresh(), 2);
