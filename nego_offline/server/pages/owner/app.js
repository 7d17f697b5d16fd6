// The owner's page: signing in, and which view the address asks for.
import { Failure, request } from "../api.js";
import { useActions, useLive, useTitle } from "../hooks.js";
import { Button, Field, Lost, Problem, submits } from "../parts.js";
import { html, render, useEffect, useState } from "../vendor/preact.js";
import { Catalogue, Listing } from "./catalogue.js";
import { Inbox } from "./inbox.js";
import { Results } from "./results.js";
import { get, keepToken, place, session, token } from "./session.js";
import { Start } from "./start.js";
import { Talk } from "./talk.js";

const PAGES = { inbox: "Inbox", new: "New conversation", catalogue: "Catalogue", results: "Results" };
const FIRST_SEARCH = { search: "", status: "", limit: 30 };

// The printed address has the token after its #, which a browser sends to no server.
function readAddress() {
  const { token: given, ...route } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (given) {
    keepToken(given);
    history.replaceState(null, "", place(route));
  }
  return { ...route, page: route.page in PAGES ? route.page : "inbox", token: given };
}

function SignIn({ isAgain, onDone }) {
  const actions = useActions();
  useTitle("Sign in");
  const signIn = async (given) => {
    if (!/^[!-~]+$/.test(given)) throw new Failure(401);
    await request("GET", "models", { token: given });
    keepToken(given);
    onDone();
  };
  return html`
    <main class="card narrow">
      <form id="login" class="stack" onSubmit=${submits(({ target }) => actions.run("in", () => signIn(target.token.value.trim()), target.token.value))}>
        <h1>${isAgain ? "Sign in again" : "Your negotiations"}</h1>
        ${isAgain && html`<p role="alert">The server no longer takes your token. It may have restarted with a new one.</p>`}
        <${Field} id="token" label="The owner's token" hint="The server prints it when it starts, unless you chose it yourself."
          type="password" autocomplete="current-password" required autofocus onValue=${actions.clear} />
        <${Button} type="submit" class="main" busy=${actions.isBusy("in")}>Sign in<//>
        <${Problem} error=${actions.error} />
      </form>
    </main>`;
}

function View({ route, inbox, wanted, setWanted, onChange }) {
  const { page, talk, listing } = route;
  const { data: models } = useLive((_, signal) => get("models", {}, signal), 30, []);
  if (page === "inbox") {
    return html`
      <main class="desk ${talk ? "reading" : ""}">
        <h1 class="unseen">Inbox</h1>
        <${Inbox} data=${inbox.data} error=${inbox.error} current=${talk} ...${{ wanted, setWanted }} />
        ${talk ? html`<${Talk} key=${talk} id=${talk} isNew=${"new" in route} onChange=${onChange} />` : html`<p class="quiet nothing">Choose a conversation.</p>`}
      </main>`;
  }
  const views = { new: Start, results: Results, catalogue: listing !== undefined || "add" in route ? Listing : Catalogue };
  return html`<main class="page">${models ? html`<${views[page]} key=${listing} models=${models} id=${listing} />` : html`<h1>Loading…</h1>`}</main>`;
}

function Desk({ route, isShut, onSignOut }) {
  const [wanted, setWanted] = useState(FIRST_SEARCH);
  const [changes, setChanges] = useState(0);
  const load = (_, signal) => (isShut ? new Promise(() => {}) : get("inbox", wanted, signal));
  const inbox = useLive(load, 1, [wanted, changes, isShut]);
  const count = inbox.data?.count;
  useTitle(isShut ? "Sign in" : `${inbox.error?.passing ? "(offline) " : count ? `(${count}) ` : ""}${PAGES[route.page]}`);
  const link = ([page, name]) => html`
    <a href=${place({ page })} aria-current=${page === route.page ? "page" : undefined} aria-label=${page === "new" ? name : undefined}>
      ${page === "new" ? "New" : name}${page === "inbox" && count > 0 && html` <span class="count">${count}<span class="unseen"> need you</span></span>`}
    </a>`;
  return html`
    <div class="frame ${inbox.error?.passing ? "offline" : ""}" hidden=${isShut}>
      <header>
        <nav aria-label="Pages">${Object.entries(PAGES).map(link)}<${Button} class="small" onClick=${onSignOut}>Sign out<//></nav>
        <${Lost} error=${inbox.error?.passing && inbox.error} />
      </header>
      <${View} ...${{ route, inbox, wanted, setWanted }} onChange=${() => setChanges((count) => count + 1)} />
    </div>`;
}

function App() {
  const [route, setRoute] = useState(readAddress);
  const [state, setState] = useState(token() ? "in" : "out");
  useEffect(() => {
    addEventListener("hashchange", () => {
      const next = readAddress();
      if (next.token) setState("in");
      setRoute(next);
    });
    session.addEventListener("refused", () => setState((was) => (was === "in" ? "refused" : was)));
  }, []);
  const signOut = () => {
    keepToken(null);
    setState("out");
  };
  // A refused desk is only hidden, so that what was being written is still there afterwards.
  return html`
    ${state !== "in" && html`<${SignIn} isAgain=${state === "refused"} onDone=${() => setState("in")} />`}
    ${state !== "out" && html`<${Desk} route=${route} isShut=${state === "refused"} onSignOut=${signOut} />`}`;
}

render(html`<${App} />`, document.getElementById("app"));
