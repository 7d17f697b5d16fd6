// The list of conversations, with those that need a person on top.
import { Button, Problem, capital, dated } from "../parts.js";
import { html } from "../vendor/preact.js";
import { place } from "./session.js";

const STATUSES = { open: "Open", taken_over: "Taken over", pending: "Needs your approval", deal: "Deal", no_deal: "No deal", expired: "Expired" };
const NEEDS = { open: "Asked for a person", taken_over: "Waits for your reply", pending: STATUSES.pending };
const AGES = [[86_400, "d"], [3600, "h"], [60, "min"]];

export const partnerOf = ({ customer, study, id }) => customer ?? `${study ? "Study visitor" : "Partner"} ${id.slice(0, 4)}`;

export function Status({ talk: { status, sale, needs_owner } }) {
  const state = STATUSES[status] + (sale ? `, ${sale}` : "");
  const words = needs_owner ? (NEEDS[status] ?? `${state}: wrote to you`) : state;
  return html`<span class="status ${needs_owner ? "pending" : status}">${words}</span>`;
}

function age(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [size, unit] = AGES.find(([size]) => seconds >= size) ?? [];
  return size ? `${Math.floor(seconds / size)} ${unit}` : "now";
}

const Row = ({ talk, isCurrent }) => html`
  <li>
    <a href=${place({ talk: talk.id })} aria-current=${isCurrent || undefined}>
      <span class="row"><b class="grow">${talk.title}</b><time class="quiet" datetime=${talk.updated} title=${dated(talk.updated)}>${age(talk.updated)}</time></span>
      <span class="row"><span class="grow">${partnerOf(talk)}</span><${Status} talk=${talk} /></span>
      <span class="quiet standing">${capital(talk.standing_words) || "No offer yet"}${talk.code && `. Code ${talk.code}`}</span>
    </a>
  </li>`;

export function Inbox({ data, error, current, wanted, setWanted }) {
  const part = (id, title, talks) => talks.length > 0 && html`
    <h2 key=${title}>${title}</h2>
    <ul id=${id} key=${id}>${talks.map((talk) => html`<${Row} key=${talk.id} talk=${talk} isCurrent=${talk.id === current} />`)}</ul>`;
  const narrow = (name) => (event) => setWanted({ ...wanted, limit: 30, [name]: event.target.value });
  const isNarrowed = wanted.search.trim() || wanted.status;
  return html`
    <section class="inbox" aria-label="Inbox">
      <div class="row" role="search">
        <input id="search" class="grow" type="search" aria-label="Search" placeholder="Search" title="Titles, partners, messages and completion codes"
          maxlength="200" value=${wanted.search} onInput=${narrow("search")} />
        <select id="filter" aria-label="Show" value=${wanted.status} onChange=${narrow("status")}>
          <option value="">All</option>
          ${Object.entries(STATUSES).map(([status, words]) => html`<option value=${status}>${words}</option>`)}
        </select>
      </div>
      <${Problem} error=${error?.status === 422 && error} />
      ${data && html`
        <div class="lists">
          ${part("waiting", `Needs you${isNarrowed ? "" : ` (${data.count})`}`, data.waiting)}
          ${part("others", data.waiting.length ? "Others" : isNarrowed ? "Found" : "Nothing needs you", data.others)}
          ${!data.waiting.length && !data.others.length && html`
            <p class="quiet nothing" role="status">
              ${isNarrowed ? "No conversation matches." : html`No conversations yet. <a href=${place({ page: "new" })}>Start one</a>.`}
            </p>`}
          ${data.more && (wanted.limit < 1000
            ? html`<${Button} class="small" onClick=${() => setWanted({ ...wanted, limit: Math.min(wanted.limit * 3, 1000) })}>Show more<//>`
            : html`<p class="quiet nothing">Search to find older ones.</p>`)}
        </div>`}
    </section>`;
}
