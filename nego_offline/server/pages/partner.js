import { post, query, request } from "./api.js";
import { useActions, useLive, useTitle } from "./hooks.js";
import { Composer, Log, Message, offerBefore, useDraft } from "./log.js";
import { DealCard, OfferForm, standingOf } from "./offers.js";
import { Button, Field, Introduction, Lost, Problem, ask, dares, dated, submits, useFocus } from "./parts.js";
import { html, render, useEffect, useState } from "./vendor/preact.js";

const here = location.pathname;
const WHO = { you: "You", agent: "Automated agent", owner: "Owner" };
const SALES = {
  held: ({ held_until }) => `It is held for you until ${dated(held_until)}.`,
  sold: () => "It is yours.",
  released: () => "It is no longer held for you.",
};
const RATINGS = ["very bad", "bad", "neither", "good", "very good"];

async function load(last, signal) {
  if (last?.done && !last.purchase) await new Promise(() => {}); // nothing more can come
  if (last && document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
  return request("GET", `${here}/state?${query({ seen: last?.revision })}`, { signal });
}

const showGoal = (view) =>
  ask(
    "Your goal",
    html`<div id="introduction" class="stack">
      <${Introduction} text=${view.introduction} />
      <p>You can earn up to 10 points, and no deal earns 0. The agent cannot see this.</p>
    </div>`,
    { label: "Got it", class: "main", autofocus: true },
  );

// It names the offer, so that one which has changed meanwhile is not accepted unseen.
function Handshake({ view, actions, send, onBack }) {
  const title = useFocus();
  const confirm = () => send({ move: { act: "accept", offer: view.standing.offer } });
  return html`
    <${DealCard} board=${view} shown=${standingOf(view)} title="Confirm this deal?" titleRef=${document.activeElement.id === "text" ? null : title}>
      <div class="row buttons">
        <${Button} class="grow" onClick=${onBack}>Not yet<//>
        <${Button} id="confirm" class="grow main" ...${actions.button("confirm", confirm)}>Confirm<//>
      </div>
    <//>`;
}

function Rating({ view, actions, put }) {
  const thanks = useFocus(view.code);
  if (view.code) return html`<p id="thanks" class="notice" tabindex="-1" ref=${thanks}>Thank you. Your completion code is <b id="code">${view.code}</b></p>`;
  const rate = ({ target }) => {
    const { rating, comment } = Object.fromEntries(new FormData(target));
    actions.run("rate", async () => put(await post(`${here}/rating`, { rating: Number(rating), comment })));
  };
  return html`
    <form id="rate" class="stack" onSubmit=${submits(rate)}>
      <fieldset>
        <legend>How was it to negotiate with this agent?</legend>
        <div class="ratings">
          ${RATINGS.map((words, at) => html`<label><input type="radio" name="rating" value=${at + 1} required />${words}</label>`)}
        </div>
      </fieldset>
      <${Field} label="Anything to add?" name="comment" maxlength="5000" />
      <${Button} type="submit" class="main" busy=${actions.isBusy("rate")}>Get the completion code<//>
    </form>`;
}

function Outcome({ view }) {
  const { status, standing, purchase, payoff } = view;
  const title = useFocus();
  useEffect(() => {
    // Whoever frames this page has its link, and so learns nothing new.
    if (purchase?.sale === "held") parent.postMessage({ type: "nego:deal", detail: { ...purchase, deal: standing.offer } }, "*");
  }, []);
  const words = { deal: "Deal", expired: "This conversation has expired" }[status] ?? "No deal";
  return html`
    <${DealCard} board=${view} shown=${status === "deal" && { ...standingOf(view), worth: "" }} title=${words} tone=${status === "deal" ? "made" : "none"} titleRef=${title}>
      ${payoff !== null && html`<p>You earned ${+payoff.toFixed(1)} of 10 points.</p>`}
      ${purchase && html`<p>${SALES[purchase.sale](purchase)} What you write now goes to the owner.</p>`}
    <//>`;
}

function Conversation({ view, put, lost }) {
  const { turns, standing, status, done, revision } = view;
  const actions = useActions();
  const draft = useDraft(turns.filter((said) => said.by === "you").map((said) => said.text));
  const [chosen, setChosen] = useState({}); // whether the person wants the card, at one revision
  useEffect(() => void (view.introduction && !done && turns.length < 2 && showGoal(view)), []);
  useEffect(actions.clear, [status]);

  const send = async (message) => (put(await post(`${here}/messages`, message)), true);
  const quit = async () =>
    (await dares("Leave without a deal?", html`<p>This ends the conversation for good.</p>`, "Leave for good")) && send({ move: { act: "quit" } });
  const isOpen = !done && status !== "pending";
  const confirms = isOpen && standing && (chosen.revision === revision ? chosen.confirms : view.handshake);
  const back = () => {
    setChosen({ revision, confirms: false });
    setTimeout(() => document.getElementById("accept")?.focus());
  };
  return html`
    <header class="row">
      <h1 id="heading" class="grow">${view.heading}</h1>
      ${view.introduction && html`<${Button} class="small" onClick=${() => showGoal(view)}>Goal<//>`}
      ${!done && html`<${Button} id="leave" class="small" ...${actions.button("leave", quit)}>Leave<//>`}
    </header>
    <${Lost} error=${lost} />
    <${Log} count=${turns.length} sending=${draft.sending}>
      <p class="quiet aside">You are talking with an automated agent. Its owner can read this, and may join in.</p>
      ${turns.map((said, at) => html`<${Message} board=${view} said=${said} before=${offerBefore(turns, at)} who=${WHO[said.by]} isOwn=${said.by === "you"} />`)}
      ${status === "taken_over" && html`<p id="waiting" class="notice aside">A person has taken over, and will answer here. You can come back later.</p>`}
    <//>
    <footer class="dock">
      <${Problem} error=${actions.error} />
      ${done && html`<${Outcome} view=${view} />`}
      ${status === "pending" && html`
        <${DealCard} board=${view} shown=${standingOf(view)} title="Waiting for the owner's approval" tone="waits"><p class="quiet">You can come back later.</p><//>`}
      ${confirms && html`<${Handshake} ...${{ view, actions, send }} onBack=${back} />`}
      ${isOpen && html`
        <${OfferForm} board=${view} theirMessages=${turns.filter((said) => said.by !== "you")} actions=${actions} hidden=${confirms}
          onOffer=${(offer) => send({ move: { act: "propose", offer } })} onAccept=${() => setChosen({ revision, confirms: true })} />`}
      ${(!done || view.purchase) && html`
        <${Composer} ...${{ draft, actions }} placeholder="write a message" onSend=${(text) => draft.send(text, () => send({ text }))} />`}
      ${done && view.introduction && html`<${Rating} ...${{ view, actions, put }} />`}
    </footer>`;
}

function Page() {
  const { data: view, error, put } = useLive(load, 0.1, []);
  useTitle(view?.title ?? "Negotiation");
  if (view) return html`<${Conversation} view=${view} put=${put} lost=${error} />`;
  const isGone = error?.status === 404;
  return html`<header><h1>${isGone ? "This conversation has been deleted." : "Loading…"}</h1></header><${Lost} error=${!isGone && error} />`;
}

render(html`<${Page} />`, document.querySelector("main"));
