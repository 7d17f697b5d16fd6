// The shop's listings, and the form of one.
import { unlessGone } from "../api.js";
import { useActions, useLive } from "../hooks.js";
import { Button, Check, Field, Problem, Table, figure } from "../parts.js";
import { html, useRef, useState } from "../vendor/preact.js";
import { BriefForm, numberIn } from "./brief.js";
import { act, call, get, listingPath, place } from "./session.js";

const NEW = { id: "", stock: 1, held: 0, sold: 0, public: false, hold_minutes: 60, models: null };

export function Catalogue() {
  const [search, setSearch] = useState(() => new URLSearchParams(location.hash.slice(1)).get("saved") ?? "");
  const [saved] = useState(search);
  const [cursors, setCursors] = useState([]);
  const actions = useActions();
  const { data, error } = useLive((_, signal) => get("listings", { search, after: cursors.at(-1) }, signal), 5, [search, cursors]);
  const start = async (id) => (location.hash = place({ talk: (await act("conversations", { listing: id })).id }));
  const row = ({ id, title, limit, models, stock, held, sold, public: isPublic }) => [
    html`<a href=${place({ page: "catalogue", listing: id })}>${title}</a> <small>Id ${id}. ${limit}</small>`,
    stock === null ? "No limit" : figure(stock),
    figure(held),
    figure(sold),
    isPublic ? "Yes" : "No",
    models.join(", "),
    html`<${Button} class="small" aria-label="Start a talk about ${id}" ...${actions.button(id, () => start(id))}>Start a talk<//>`,
  ];
  return html`
    <div class="row wrap">
      <h1 class="grow">Catalogue</h1>
      <a class="button main" href=${place({ page: "catalogue", add: 1 })}>Add a listing</a>
    </div>
    <section class="card stack" aria-label="Listings">
      ${saved && saved === search && html`<p class="notice" role="status">${saved} is saved. Clear the search to see every listing.</p>`}
      <input type="search" aria-label="Search the listings" placeholder="Search by id, title or category" maxlength="200" value=${search}
        onInput=${(event) => (setSearch(event.target.value), setCursors([]))} />
      <${Problem} error=${actions.error ?? (!error?.passing && error)} />
      ${data?.listings.length > 0 && html`
        <${Table} class="figures" label="The listings" header=${["Listing", "Free", "Held", "Sold", "Public", "Model", ""]} rows=${data.listings.map(row)} />`}
      ${data?.listings.length === 0 && html`<p class="quiet" role="status">${search ? "No listing matches." : "No listings yet. Add one, or start the server with a table of them."}</p>`}
      ${(cursors.length > 0 || data?.next) && html`
        <div class="row end">
          <${Button} class="small" disabled=${!cursors.length} onClick=${() => setCursors(cursors.slice(0, -1))}>Previous<//>
          <${Button} class="small" disabled=${!data?.next} onClick=${() => data.next !== cursors.at(-1) && setCursors([...cursors, data.next])}>Next<//>
        </div>`}
    </section>`;
}

function Editor({ models, listing }) {
  const [own, setOwn] = useState({ id: listing.id, stock: listing.stock ?? "", public: listing.public, hold_minutes: listing.hold_minutes });
  const field = (name) => ({ value: own[name], onValue: (cell) => setOwn({ ...own, [name]: cell }) });
  const isNew = listing === NEW;
  const claimed = useRef(); // an id that was free, and that a save whose answer was lost may have taken
  const first = listing.models ? Object.keys(listing.models)[0] : listing.model;
  const seller = models.find(({ form }) => form.some(({ name }) => name === "stock"))?.name;

  async function save(terms) {
    const id = own.id.trim();
    const isTaken = isNew && claimed.current !== id && (await get(listingPath(id)).catch(unlessGone));
    if (isTaken) throw new Error(`There is a listing ${id} already. Choose another id.`);
    claimed.current = id;
    // With `held` and `sold` as they were read, the server allows for what has been sold since.
    const { stock, ...kept } = listing;
    const count = isNew || numberIn(own.stock) !== stock ? { stock: numberIn(own.stock) } : {};
    const chosen = terms.model === first ? { model: listing.model, models: listing.models } : { models: null };
    await call("PUT", listingPath(id), { body: { ...kept, ...terms, ...chosen, ...count, id, public: own.public, hold_minutes: Number(own.hold_minutes) } });
    location.hash = place({ page: "catalogue", saved: id });
  }
  const shares = listing.models && Object.entries(listing.models).map(([name, weight]) => `${name} (weight ${weight})`).join(" and ");
  return html`
    <h1>${isNew ? "New listing" : `Listing ${listing.id}`}</h1>
    ${shares && html`<p class="notice">${shares} share this listing's customers. That stays, unless you choose another model.</p>`}
    ${first && !models.some((model) => model.name === first) && html`<p class="notice">Its model, ${first}, is not served now. Choose another.</p>`}
    <${BriefForm} models=${models} given=${{ ...listing, model: first ?? seller }} without="stock" action="Save the listing" onSubmit=${save}
      above=${html`
        ${isNew && html`<${Field} label="Id" hint="By which your shop knows it." required maxlength="200" pattern=".*\\S.*" ...${field("id")} />`}
        <${Field} label="Free units" hint="Neither held nor sold. 0 takes it off sale, and empty is no limit." type="number" step="1" min="0" ...${field("stock")} />
        <${Field} label="Minutes for which a deal holds a unit" type="number" min="0" required ...${field("hold_minutes")} />`}
      below=${html`<${Check} label="Anybody may start a conversation" checked=${own.public} onValue=${field("public").onValue} />`} />`;
}

export function Listing({ models, id }) {
  // It is read once, so that the form keeps what is typed.
  const { data, error } = useLive((last, signal) => last ?? (id === undefined ? NEW : get(listingPath(id), {}, signal)), 3600, [id]);
  return data ? html`<${Editor} models=${models} listing=${data} />` : html`<h1>${error?.status === 404 ? "There is no such listing." : "Loading…"}</h1>`;
}
