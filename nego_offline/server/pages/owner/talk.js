// One conversation: its messages, and what the owner can do in it.
import { useActions, useAnswer, useLive } from "../hooks.js";
import { ACTS, Composer, Log, Message, offerBefore, useDraft } from "../log.js";
import { DealCard, OfferForm, Terms, standingOf } from "../offers.js";
import { Button, CANCEL, Problem, Table, ask, capital, dares, dated, useFocus } from "../parts.js";
import { html, useEffect, useState } from "../vendor/preact.js";
import { About, Link } from "./about.js";
import { Status, partnerOf } from "./inbox.js";
import { act, call, get, place } from "./session.js";

const DOES = { propose: "make an offer", final: "make a final offer", reject: "refuse the standing offer", quit: "end the conversation", talk: "make no move" };

// What a message would do, to follow "These words".
function does({ turn, offer, past_minimum }) {
  if (turn.intent === "restore") return "take your last offer back, for an earlier one";
  return past_minimum && !offer ? "make no offer, but may be taken for one past your limit" : DOES[turn.act];
}

const bringIntoView = (element) => void (element && setTimeout(() => element.scrollIntoView({ block: "nearest" })));

function Why({ talk, at }) {
  const actions = useActions();
  const [why, setWhy] = useState(null);
  const toggle = async () => setWhy(why ? null : await get(`conversations/${talk.id}/turns/${at}/why`));
  const row = ({ move, probability, returns: [low, middle, high] }) =>
    [capital(move), `${Math.round(probability * 100)}%`, middle === undefined ? "–" : `${middle.toFixed(1)} (${low.toFixed(1)} to ${high.toFixed(1)})`];
  return html`
    <${Button} class="small why" aria-expanded=${Boolean(why)} ...${actions.button("why", toggle)}>Why?<//>
    <${Problem} error=${actions.error} />
    ${why && html`
      <div class="reason" ref=${bringIntoView}>
        <p>${why.reason}</p>
        ${why.options.length > 0 && html`
          <details>
            <summary>The moves that it weighed</summary>
            <${Table} label="The moves that it weighed" header=${["Move", "Its liking", "Expected score (likely range)"]} rows=${why.options.map(row)} />
            <small>The score is the one that it trained for. 10 is all that it could gain, and a deal at your limit is near 0.</small>
          </details>`}
      </div>`}`;
}

function Said({ talk, at }) {
  const [said, turn] = [talk.messages[at], talk.turns[at]];
  const who = { partner: partnerOf(talk), agent: "Agent", you: "You" }[said.by];
  const guess = `${ACTS[turn.maybe_yes ? "accept" : turn.act].toLowerCase()}${talk.readings[at] && `: ${talk.readings[at]}`}`;
  const doubt = turn.condition ? `it has the condition "${turn.condition}"` : turn.intent === "unclear" && turn.act !== "talk" && "it is unclear";
  return html`
    <${Message} board=${talk} said=${said} before=${offerBefore(talk.messages, at)} who=${who} time=${talk.times[at]} isOwn=${said.by !== "partner"}>
      ${doubt && html`<small>Perhaps ${guess}. It binds nobody, as ${doubt}.</small>`}
      ${said.by === "agent" && html`<${Why} talk=${talk} at=${at} />`}
    <//>`;
}

// Shows the move that a message would make, if that needs a second look. Gives the message to send, or nothing.
async function checked(talk, message, reading) {
  const { turn, offer, past_minimum } = reading;
  const { text } = message;
  // The move is named beside the words, so that it is the one that was shown, whatever arrives meanwhile.
  const move = message.move ?? (turn.act === "reject" ? null : { act: turn.act, offer: turn.offer });
  if (!past_minimum && (text ? turn.act === "talk" : move.act !== "accept")) return { text, move };
  const title = past_minimum && offer ? "This is past your limit" : text ? `These words ${does(reading)}` : "Accept this deal?";
  const body = html`
    ${text && html`<blockquote>${text}</blockquote>`}
    ${offer && html`<${Terms} board=${talk} cells=${offer.cells} /><p>For you: ${offer.worth}. ${talk.limit.label}: ${talk.limit.words}.</p>`}`;
  const go = past_minimum
    ? { label: text || move.act !== "accept" ? "Send it anyway" : "Accept it anyway", class: "danger" }
    : { label: text ? "Send" : "Confirm", class: "main", autofocus: Boolean(text) && turn.act !== "quit" };
  const answers = [{ ...CANCEL, autofocus: !go.autofocus }, ...(text && turn.act !== "talk" ? [{ label: "Send as words only", value: "words" }] : []), { ...go, value: "move" }];
  return { words: { text, move: { act: "talk" } }, move: { text, move, past_minimum } }[await ask(title, body, ...answers)];
}

function Dock({ talk, draft, actions, change }) {
  const { status, done, sale, taken_over } = talk;
  const standing = standingOf(talk);
  const rehearse = (body) => call("POST", `conversations/${talk.id}/owner-messages/preview`, { body });
  const text = draft.text.trim();
  const { data: reading } = useAnswer(text && taken_over && !done && [text, talk.revision], () => rehearse({ text }));

  async function write(given) {
    const message = done ? given : await checked(talk, given, await rehearse(given));
    const deliver = () => change("owner-messages", message);
    if (message) await (message.text ? draft.send(message.text, deliver) : deliver());
    return Boolean(message);
  }
  const button = (route, label, { question, body, ...more } = {}) => {
    const action = async () => (!question || (await dares(...question, label))) && change(route, body);
    return html`<${Button} id=${route} ...${more} ...${actions.button(route, action)}>${label}<//>`;
  };
  const forGood = html`<p>${partnerOf(talk)} is told that there is no deal on ${talk.title}. This cannot be undone.</p>`;
  const seen = { deal: standing?.offer };
  return html`
    <footer class="dock">
      <${Problem} error=${actions.error} />
      ${done && html`
        <${DealCard} board=${talk} shown=${status === "deal" && standing} title=${status === "deal" ? "Deal" : "No deal"} tone=${status === "deal" ? "made" : "none"}>
          ${sale === "held" && html`
            <p>A unit is held until ${dated(talk.due)}.</p>
            <div class="row wrap">
              ${button("complete", "Mark as sold", { class: "main" })}
              ${button("release", "Release", { question: ["Release the unit?", html`<p>It goes back on sale, and this deal can no longer be completed.</p>`] })}
            </div>`}
        <//>`}
      ${status === "pending" && html`
        <${DealCard} board=${talk} shown=${standing} title="Approve this deal?" tone="waits">
          <div class="row wrap verdict">
            ${button("approve", "Approve", { class: "main", body: seen })}
            ${button("decline", "Decline and end", { body: seen, question: ["Decline this deal and end the conversation?", forGood] })}
          </div>
        <//>`}
      ${status === "open" && standing && html`
        <${DealCard} board=${talk} shown=${standing} title=${talk.standing.yours ? "Your agent's offer" : "Their offer"} tone="none" />`}
      ${taken_over && !done && html`
        <${OfferForm} board=${talk} theirMessages=${talk.messages.filter((said) => said.by === "partner")} actions=${actions}
          onOffer=${(offer) => write({ move: { act: "propose", offer } })}
          onAccept=${() => actions.run("accept", () => write({ move: { act: "accept", offer: standing.offer } }))} />`}
      ${(done ? sale : taken_over) && html`
        <${Composer} ...${{ draft, actions }} placeholder="write to the partner" onSend=${(text) => write({ text })}>
          <small id="reading" role="status" class=${reading?.past_minimum ? "error" : ""}>
            ${reading && `These words ${does(reading)}${reading.offer ? `: ${reading.offer.words} (${reading.offer.worth})` : ""}.`}
          </small>
        <//>`}
    </footer>`;
}

function Opened({ talk, isNew, put, onChange }) {
  const { id, done, taken_over, limit } = talk;
  const actions = useActions();
  const draft = useDraft(talk.messages.filter((said) => said.by === "you").map((said) => said.text));
  const [showsAbout, setShowsAbout] = useState(false);
  const title = useFocus();
  useEffect(onChange, [talk.revision]);

  async function change(route, body) {
    await act(`conversations/${id}/${route}`, body);
    put(await get(`conversations/${id}`));
  }
  const quit = async () =>
    (await dares("End this conversation without a deal?", html`<p>This cannot be undone.</p>`, "End it")) && change("owner-messages", { move: { act: "quit" } });
  const isUnanswered = !done && !talk.listing && !talk.study && talk.messages.every((said) => said.by !== "partner");
  return html`
    <article id="talk" class="talk ${showsAbout ? "about-shown" : ""}" aria-labelledby="title">
      <header>
        <div class="row">
          <a class="button small back" href=${place({ page: "inbox" })} aria-label="Back to the inbox">←</a>
          <h2 id="title" class="grow" tabindex="-1" ref=${isNew ? null : title}><span>${talk.title}</span> <small>with ${partnerOf(talk)}</small></h2>
          <${Button} class="small details" aria-expanded=${showsAbout} onClick=${() => setShowsAbout(!showsAbout)}>${showsAbout ? "Messages" : "Details"}<//>
        </div>
        <p id="facts" class="quiet">
          <span class="heading">${talk.heading} </span>${limit.label}: <b>${limit.words}</b>${limit.is_default && " (the default)"}.${" "}
          ${talk.approval ? "Deals wait for your approval." : "The agent closes deals itself."}
        </p>
        <div class="row wrap">
          <span id="status" class="grow" role="status"><${Status} talk=${talk} /></span>
          ${talk.needs_owner && html`<${Button} id="dismiss" class="small" ...${actions.button("dismiss", () => change("dismiss"))}>Handled<//>`}
          ${taken_over && !done && html`<${Button} id="quit" class="small" ...${actions.button("quit", quit)}>End<//>`}
          ${!done && html`
            <${Button} id="charge" class="small ${taken_over ? "" : "main"}" ...${actions.button("charge", () => change(taken_over ? "hand-back" : "take-over"))}>
              ${taken_over ? "Hand back" : "Take over"}
            <//>`}
        </div>
      </header>
      <div class="chat">
        <${Log} count=${talk.messages.length} sending=${draft.sending}>
          ${talk.messages.map((_, at) => html`<${Said} talk=${talk} at=${at} />`)}
          ${isUnanswered && html`<div class="card"><${Link} talk=${talk} label="Send the partner this link" takesFocus=${isNew} /></div>`}
        <//>
        <${Dock} ...${{ talk, draft, actions, change }} />
      </div>
      <${About} talk=${talk} showsLink=${!isUnanswered} />
    </article>`;
}

export function Talk({ id, ...more }) {
  const load = (last, signal) => get(`conversations/${encodeURIComponent(id)}`, { seen: last?.revision }, signal);
  const { data, error, put } = useLive(load, 0.1, [id]);
  if (data) return html`<${Opened} talk=${data} put=${put} ...${more} />`;
  const gone = html`There is no such conversation. It may have been deleted. <a href=${place({ page: "inbox" })}>Back to the inbox</a>`;
  return html`<p class="quiet nothing" role="status">${error?.status === 404 ? gone : (error?.message ?? "Loading…")}</p>`;
}
