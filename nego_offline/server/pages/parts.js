// The small parts of every page. Text enters a page as text nodes alone, and never as HTML.
import { html, render, useId, useLayoutEffect, useRef } from "./vendor/preact.js";

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const dated = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const figure = (number, places = 2) => number.toLocaleString("en-US", { maximumFractionDigits: places });
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

export function money(amount, currency) {
  const places = Math.round(amount * 100) % 100 ? 2 : 0;
  const digits = Math.abs(amount).toLocaleString("en-US", { minimumFractionDigits: places, maximumFractionDigits: places });
  return (amount < 0 ? "-" : "") + (/^\p{L}+$/u.test(currency) ? `${digits} ${currency}` : currency + digits);
}

export const submits = (action) => (event) => {
  event.preventDefault();
  action(event);
};

// For a button beside a box: the keyboard stays open, so nothing moves under the finger.
export const keepFocus = (event) => event.preventDefault();

// A busy button keeps the focus, which a disabled one would lose.
export const Button = ({ busy, type = "button", children, ...more }) =>
  html`<button type=${type} aria-busy=${busy || undefined} ...${more}>${children}</button>`;

export const Problem = ({ error }) => html`<p class="error" role="alert">${error?.message}</p>`;

export const Lost = ({ error }) => html`
  <p class="lost" role="alert">
    ${error?.passing ? "The connection is lost, so this may be out of date. Trying again…" : error?.message}
  </p>`;

// A labelled input, or with `options` a list of [value, words].
export function Field({ label, hint, options, onValue, wide, ...more }) {
  const id = useId();
  const given = { id, "aria-describedby": hint ? `${id}-hint` : undefined, onInput: (event) => onValue?.(event.target.value), ...more };
  return html`
    <div class="field ${wide ? "wide" : ""}">
      <label for=${given.id}>${label}</label>
      ${options
        ? html`<select ...${given}>${options.map(([value, words]) => html`<option value=${value}>${words}</option>`)}</select>`
        : html`<input autocomplete="off" step=${more.type === "number" ? "any" : undefined} ...${given} />`}
      ${hint && html`<small id="${id}-hint">${hint}</small>`}
    </div>`;
}

export const Check = ({ label, onValue, ...more }) =>
  html`<label class="check"><input type="checkbox" onChange=${(event) => onValue(event.target.checked)} ...${more} />${label}</label>`;

// The first cell of a row is its heading.
export const Table = ({ label, header, rows, ...more }) => html`
  <div class="scroll" role="group" aria-label=${label} tabindex="0">
    <table ...${more}>
      ${header && html`<thead><tr>${header.map((cell) => (cell ? html`<th scope="col">${cell}</th>` : html`<td />`))}</tr></thead>`}
      <tbody>${rows.map(([first, ...cells]) => html`<tr><th scope="row">${first}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
    </table>
  </div>`;

// A brief is lines of text, some of which are a table in Markdown.
export function Introduction({ text }) {
  const lines = text.split("\n");
  const cells = (line) => line.slice(2, -2).split(" | ").map((cell) => cell.trim().replaceAll("_", " "));
  const [header, , ...rows] = lines.filter((line) => line.startsWith("|")).map(cells);
  return html`
    ${lines.filter((line) => line && !line.startsWith("|")).map((line) => html`<p>${line}</p>`)}
    ${header && html`<${Table} label="Your points" header=${header.map(capital)} rows=${rows} />`}`;
}

function Question({ title, body, answers, onAnswer }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-labelledby="question" onClose=${() => onAnswer("")}>
      <form class="stack" onSubmit=${submits(({ submitter }) => (dialog.current.close(), onAnswer(submitter.value)))}>
        <h2 id="question">${title}</h2>
        ${body}
        <div class="row wrap end">${answers.map(({ label, ...more }) => html`<button value="" ...${more}>${label}</button>`)}</div>
      </form>
    </dialog>`;
}

// Asks in a dialog, and gives the `value` of the answer: empty for one without, and for Escape.
export function ask(title, body, ...answers) {
  const home = document.body.appendChild(document.createElement("div"));
  const { promise, resolve: onAnswer } = Promise.withResolvers();
  render(html`<${Question} ...${{ title, body, answers, onAnswer }} />`, home);
  addEventListener("hashchange", () => onAnswer(""), { once: true }); // it is about a view that is gone
  return promise.finally(() => {
    render(null, home);
    home.remove();
  });
}

export const CANCEL = { label: "Cancel", autofocus: true };
export const dares = (title, body, label) => ask(title, body, CANCEL, { label, value: "yes", class: "danger" });

// Moves the focus to an element when it appears, so that a keyboard and a screen reader follow.
export function useFocus(...dependencies) {
  const element = useRef();
  useLayoutEffect(() => element.current?.focus({ preventScroll: true }), dependencies);
  return element;
}
