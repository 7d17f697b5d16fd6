// What stands beside a conversation: its link, a plot of its offers, and its brief.
import { useActions } from "../hooks.js";
import { Button, Field, Introduction, Problem, Table, capital, counted, dares, dated, useFocus } from "../parts.js";
import { html, useState } from "../vendor/preact.js";
import { OffersPlot } from "./plots.js";
import { call, place } from "./session.js";

export function Link({ talk, label, takesFocus }) {
  const actions = useActions();
  const [isCopied, setCopied] = useState(false);
  const box = useFocus();
  const address = new URL(`.${talk.link}`, location).href;
  async function copy() {
    document.getElementById("link").select();
    if (!isSecureContext) throw new Error("The link is selected. Copy it yourself, as a browser lets only a secure site do that.");
    await navigator.clipboard.writeText(address);
    setCopied(true);
  }
  return html`
    <div class="link" tabindex="-1" ref=${takesFocus ? box : null}>
      <${Field} id="link" label=${label} readonly value=${address} />
      <${Button} id="copy" ...${actions.button("copy", copy)}>${isCopied ? "Copied" : "Copy"}<//>
      <${Problem} error=${actions.error} />
    </div>`;
}

export function About({ talk, showsLink }) {
  const actions = useActions();
  async function erase() {
    const body = html`<p>Its messages, its brief and its link are erased for good. Its outcome stays in the results.</p>`;
    if (!(await dares("Delete this conversation?", body, "Delete"))) return;
    await call("DELETE", `conversations/${talk.id}`);
    location.hash = place({ page: "inbox" });
  }
  const facts = {
    Model: talk.model,
    Listing: talk.listing && html`<a href=${place({ page: "catalogue", listing: talk.listing })}>${talk.listing}</a>`,
    Started: dated(talk.created),
    Deadline: !talk.done && `in ${counted(talk.turns_left, "turn")}`,
    Expires: !talk.done && talk.due && `${dated(talk.due)}, if nobody writes`,
    Rating: talk.rating && `${talk.rating} of 5`,
    Comment: talk.comment,
    "Completion code": talk.code,
  };
  const pairs = [talk.brief.facts, talk.brief.context, talk.metadata].flatMap((table) => Object.entries(table ?? {}));
  const own = pairs.filter(([, value]) => value !== null && typeof value !== "object").map(([name, value]) => [capital(name.replaceAll("_", " ")), String(value)]);
  return html`
    <aside class="about stack" aria-label="About this conversation">
      ${showsLink && html`<${Link} talk=${talk} label="The partner's link" />`}
      ${talk.offers.length > 0 && html`<h3>Offers, as they count for you</h3><${OffersPlot} offers=${talk.offers} limit=${talk.limit} />`}
      <${Table} label="Facts" rows=${Object.entries(facts).filter(([, value]) => value)} />
      <h3>Your brief</h3>
      <${Introduction} text=${talk.introduction} />
      ${own.length > 0 && html`<${Table} label="The brief's facts" rows=${own} />`}
      <div><${Button} class="small danger" ...${actions.button("erase", erase)}>Delete conversation<//></div>
      <${Problem} error=${actions.error} />
    </aside>`;
}
