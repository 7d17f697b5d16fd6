// The form of a brief and its settings. Each model says which fields it has, so this suits any game.
import { useActions, useAnswer, useKept } from "../hooks.js";
import { Button, Check, Field, Problem, Table, capital, submits } from "../parts.js";
import { html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { items, pairs, terms } from "./rows.js";
import { call } from "./session.js";

const TABLES = { items, pairs, terms };
const STYLES = [["", "The model's own"], ["conservative", "Conservative"], ["neutral", "Neutral"], ["aggressive", "Aggressive"]];
const LONGEST_FILE = 45_000; // bytes, so that it fits a request

export const numberIn = (cell) => (String(cell ?? "") === "" ? null : Number(cell));
const shownOf = (model, cells) => model.form.filter(({ when }) => Object.entries(when).every(([name, value]) => cells[name] === value));

// What the controls hold for a brief. Nothing comes from another brief or model, and so no limit does.
function cellsOf(model, brief = {}, minimum = null) {
  const cell = (entry) => {
    if (entry.kind in TABLES) return TABLES[entry.kind].from(brief, entry);
    if (entry.kind === "limit") return minimum ?? brief[entry.name] ?? "";
    return brief[entry.name] ?? (entry.kind === "choice" ? model.side || entry.choices[0] : "");
  };
  return Object.fromEntries(model.form.map((entry) => [entry.name, cell(entry)]));
}

function draftOf(model, cells) {
  const fields = (entry) => {
    const cell = cells[entry.name];
    if (entry.kind in TABLES) return TABLES[entry.kind].to(cell, entry);
    return cell === "" ? {} : { [entry.name]: entry.kind === "number" || entry.kind === "limit" ? Number(cell) : cell.trim() };
  };
  const { minimum = null, ...brief } = Object.assign({}, ...shownOf(model, cells).map(fields));
  return { model: model.name, brief, minimum };
}

function attempted(make) {
  try {
    return { draft: make() };
  } catch (error) {
    return { error };
  }
}

function Preview({ preview, error, limit, isWhole }) {
  const marks = preview?.landmarks ?? [];
  const rows = () => [
    ...preview.controls.map(({ name, label }) => [capital(label), ...marks.map((mark) => mark.cells[name][0])]),
    ["Worth", ...marks.map((mark) => html`<b>${mark.worth}</b>`)],
  ];
  return html`
    <section id="preview" class="card stack" aria-labelledby="preview-title">
      <h2 id="preview-title">Preview</h2>
      <div role="status" class="stack">
        ${error ? html`<p class="error">${error.message}</p>` : !preview && html`<p class="quiet">${isWhole ? "Checking the brief…" : "It shows here once the brief is filled in."}</p>`}
        ${!error && preview && html`
          <p>${limit.label}: <b>${preview.limit_words}</b>. The agent never agrees to worse.</p>
          ${marks.length > 0 && html`<${Table} label="Packages" header=${["", ...marks.map((mark) => mark.name)]} rows=${rows()} />`}
          <p class="quiet">The partner reads: ${preview.heading}</p>`}
      </div>
    </section>`;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// `given` is a conversation's or a listing's terms. `onSubmit` gets the same fields back.
export function BriefForm({ models, given = {}, keptAs, without, action, onSubmit, above, below }) {
  const named = (name) => models.find((model) => model.name === name);
  const begin = (model, ...brief) => ({ model, cells: cellsOf(model, ...brief) });
  const [{ model, cells }, setBrief] = useKept(keptAs, () => begin(named(given.model) ?? models[0], given.brief, given.minimum));
  const { deadline, firmness, style, approval = false } = given;
  const [settings, setSettings] = useKept(keptAs && `${keptAs} settings`, () => ({ deadline, firmness, style, approval }));
  const [isWhole, setWhole] = useState(false);
  const [actions, files, form, picker] = [useActions(), useActions(), useRef(), useRef()];
  useLayoutEffect(() => setWhole(!form.current.querySelector(".brief :invalid:not(#firmness)")));

  const { draft, error } = attempted(() => draftOf(model, cells));
  const check = async () => ({ ...(await call("POST", "briefs/preview", { body: draftOf(model, cells) })), model: model.name });
  const answer = useAnswer(isWhole && draft, check);
  const preview = isWhole && (answer.data ?? (answer.stale?.model === model.name && answer.stale));
  const entries = shownOf(model, cells).filter(({ name }) => name !== without);
  const limit = entries.find(({ kind }) => kind === "limit");

  // The server calls the limit by its name in a brief.
  const inOurWords = (error) => error && { message: error.message.replace(`the ${limit.name} of`, `the ${limit.label.toLowerCase()} of`) };

  function set({ name, kind }, cell) {
    [actions, files].forEach((each) => each.clear());
    // A seller's lowest price must not become a buyer's highest.
    setBrief((was) => ({ model, cells: { ...was.cells, [name]: cell, ...(kind === "choice" && { [limit.name]: "" }) } }));
  }
  function choose(name) {
    const next = named(name);
    [actions, files].forEach((each) => each.clear());
    setBrief(next.game === model.game ? { model: next, cells: { ...cells, [limit.name]: "" } } : begin(next));
  }
  async function load(input) {
    const [file] = input.files;
    const bytes = file.size <= LONGEST_FILE && new Uint8Array(await file.arrayBuffer());
    input.value = "";
    if (!bytes) throw new Error(`${file.name} is too large for a brief. The limit here is ${LONGEST_FILE / 1000} KB.`);
    const read = await call("POST", "briefs/read", { body: { model: model.name, name: file.name, content: btoa(String.fromCharCode(...bytes)) } });
    setBrief(begin(named(read.model), read.brief, read.minimum));
  }
  async function save() {
    if (!isWhole) throw new Error("Fill in the brief first.");
    download(`${(draft?.brief.title || "brief").replace(/[^\p{L}\p{N}]+/gu, "-")}.toml`, (await check()).toml);
  }
  const submit = () => {
    const { deadline, firmness, style, approval } = settings;
    return onSubmit({ ...draftOf(model, cells), deadline: numberIn(deadline), firmness: numberIn(firmness), style: style || null, approval });
  };

  const control = (entry) => {
    const { kind, name, label, hint, required, choices } = entry;
    if (kind in TABLES) {
      return html`
        <fieldset key=${name} class="wide stack tight">
          <legend>${label}</legend>
          <p class="quiet">${hint}</p>
          <${TABLES[kind].View} entry=${entry} rows=${cells[name]} onRows=${(rows) => set(entry, rows)} />
        </fieldset>`;
    }
    const kinds = {
      choice: { options: choices.map((choice) => [choice, capital(choice)]) },
      number: { type: "number" },
      limit: { type: "number", id: "minimum", placeholder: cells[name] === "" && preview ? preview.limit : "" },
    };
    return html`<${Field} key=${name} ...${{ label, hint, required }} value=${cells[name]} onValue=${(cell) => set(entry, cell)} ...${kinds[kind]} />`;
  };
  const setting = (name) => ({ value: settings[name] ?? "", onValue: (cell) => setSettings({ ...settings, [name]: cell }) });
  const describe = ({ name, game, simulated }) => [name, `${name}${name === game ? "" : ` (${game})`}${simulated ? ", trained on simulated play" : ""}`];
  const isAdvanced = entries.some(({ advanced, name }) => advanced && (cells[name].length || Number(cells[name])));
  return html`
    <form id="start" class="builder" ref=${form} onSubmit=${submits(() => actions.run("submit", submit))}
      onInvalidCapture=${({ target }) => target.closest("details")?.setAttribute("open", "")}>
      <div class="card stack">
        <div class="fields">
          <${Field} id="model" label="Model" hint=${model.about} options=${models.map(describe)} value=${model.name} onValue=${choose} />
          ${above}
        </div>
        <div class="row wrap">
          <${Button} class="small" busy=${files.isBusy("load")} onClick=${() => picker.current.click()}>Load a TOML brief<//>
          <${Button} class="small" ...${files.button("save", save)}>Save as TOML<//>
          <${Button} class="small" onClick=${() => setBrief(begin(model, model.examples[0]))}>Fill in an example<//>
          <${Button} class="small" onClick=${() => setBrief(begin(model))}>Clear<//>
          <input type="file" hidden accept=".toml,.json" ref=${picker} onChange=${({ target }) => files.run("load", () => load(target), Date.now())} />
        </div>
        <${Problem} error=${files.error} />
        <div class="fields brief">${entries.filter(({ advanced }) => !advanced).map(control)}</div>
        <div class="fields">
          <${Field} id="deadline" label="Deadline" hint="In turns of both sides. By default, ${model.deadline}." type="number" step="1" min="2" max="100" ...${setting("deadline")} />
          <div>
            <${Check} id="approval" label="A deal waits for my approval" checked=${settings.approval} onValue=${setting("approval").onValue} />
            ${below}
          </div>
        </div>
        <details open=${isAdvanced || undefined}>
          <summary>More settings</summary>
          <div class="fields brief">
            <${Field} id="firmness" label="Firmness" hint="From 0 to 1: how far above the limit it holds out." type="number" min="0" max="1" ...${setting("firmness")} />
            <${Field} label="Style" hint="How much risk of no deal it takes." options=${STYLES} ...${setting("style")} />
            ${entries.filter(({ advanced }) => advanced).map(control)}
          </div>
        </details>
      </div>
      <div class="stack beside">
        <${Preview} preview=${preview} error=${isWhole && inOurWords(error ?? answer.error)} ...${{ limit, isWhole }} />
        <${Button} type="submit" class="main" busy=${actions.isBusy("submit")}>${action}<//>
        <${Problem} error=${inOurWords(actions.error)} />
      </div>
    </form>`;
}
