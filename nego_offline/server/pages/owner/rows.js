// The fields of a brief that are tables. Each kind turns a brief into rows of text, shows them, and turns them back.
import { Button, Field } from "../parts.js";
import { html, useRef } from "../vendor/preact.js";

const text = (value) => String(value ?? "");
const isBlank = (row) => Object.values(row).every((cell) => text(cell).trim() === "");
const numberOrText = (cell) => (String(Number(cell)) === cell.trim() ? Number(cell) : cell.trim());

// The filled rows as an object. A repeated name is refused, since one row would be lost.
function byName(rows, key, valueOf, where) {
  const names = rows.map((row) => text(row[key]).trim());
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice !== undefined) throw new Error(`"${twice}" is in ${where} twice.`);
  return Object.fromEntries(rows.map((row, at) => [names[at], valueOf(row)]));
}

// Gives a list's editing functions. The focus goes to a row that is added, and stays near one that is removed.
function useList(rows, onRows, first) {
  const box = useRef();
  const focusLast = (selector) => setTimeout(() => [...box.current.querySelectorAll(selector)].at(-1).focus());
  return {
    box,
    set: (at, cells) => onRows(rows.with(at, { ...rows[at], ...cells })),
    add: (row) => (onRows([...rows, row]), focusLast(first)),
    remove: (at) => (onRows(rows.toSpliced(at, 1)), focusLast(".add")),
  };
}

// Rows of inputs under headings. A column is [key, heading, more attributes].
function Rows({ rows, onRows, columns, noun, of = "", least = 0 }) {
  const list = useList(rows, onRows, "input:first-child");
  const blank = Object.fromEntries(columns.map(([key]) => [key, ""]));
  const input = (row, at) => ([key, heading, more]) => html`
    <input aria-label="${heading} ${at + 1}${of}" autocomplete="off" step=${more?.type && "any"} required=${at < least || !isBlank(row)} ...${more}
      value=${row[key]} onInput=${(event) => list.set(at, { [key]: event.target.value })} />`;
  return html`
    <div class="lines" ref=${list.box} style=${{ "--columns": columns.length }}>
      ${rows.length > 0 && html`<div class="line quiet" aria-hidden="true">${columns.map(([, heading]) => html`<span>${heading}</span>`)}</div>`}
      ${rows.map((row, at) => html`
        <div class="line">
          ${columns.map(input(row, at))}
          ${rows.length > least && html`<${Button} class="small" aria-label="Remove ${noun} ${at + 1}${of}" onClick=${() => list.remove(at)}>×<//>`}
        </div>`)}
      <div><${Button} class="small add" aria-label="Add ${noun}${of}" onClick=${() => list.add(blank)}>Add ${noun}<//></div>
    </div>`;
}

const NUMBER = { type: "number" };

export const pairs = {
  from: (brief, { name }) => Object.entries(brief[name] ?? {}).filter(([, value]) => value !== null).map(([name, value]) => ({ name, value: text(value) })),
  to: (rows, { name, label }) => ({ [name]: byName(rows.filter((row) => !isBlank(row)), "name", (row) => numberOrText(row.value), label) }),
  View: ({ entry, ...more }) => html`<${Rows} columns=${[["name", "Name"], ["value", "Value"]]} noun="row" of=" of ${entry.label}" ...${more} />`,
};

export const items = {
  from: ({ counts = { "": "" }, values = {} }) => Object.entries(counts).map(([name, count]) => ({ name, count, value: text(values[name]) })),
  to(rows) {
    const column = (key) => byName(rows.filter((row) => !isBlank(row)), "name", (row) => Number(row[key]), "the items");
    return { counts: column("count"), values: column("value") };
  },
  View({ entry, ...more }) {
    const columns = [["name", "Item"], ["count", "How many", { ...NUMBER, min: 0, step: 1 }], ["value", "Points for each", { ...NUMBER, min: 0 }]];
    return html`<${Rows} columns=${columns} noun="item" least=${1} ...${more} />`;
  },
};

const NO_VALUE = { value: "", points: "" };
const NEW_TERM = { name: "", kind: "range", unit: "", step: "", opening: "", values: [NO_VALUE, NO_VALUE] };
const KINDS = [["range", "A number in a range"], ["options", "One of several options"]];
const filled = (term) => term.values.filter((row) => !isBlank(row));

// The largest power of ten that divides a range into ten steps or more, but a whole one for whole numbers.
function usualStep(term) {
  const numbers = filled(term).map((row) => Number(row.value));
  const range = Math.max(...numbers) - Math.min(...numbers);
  if (!(range > 0)) return "";
  const least = numbers.every(Number.isInteger) ? 0 : -6;
  const divides = (step) => Math.abs(range / step - Math.round(range / step)) < 1e-6;
  let power = Math.max(Math.floor(Math.log10(range)) - 1, least);
  while (power > least && !divides(10 ** power)) power -= 1;
  return Number(`1e${power}`);
}

function Term({ term, at, set, onRemove }) {
  const isRange = term.kind === "range";
  const field = (key, label, more) => html`<${Field} label=${label} value=${term[key]} onValue=${(value) => set({ [key]: value })} ...${more} />`;
  const columns = [["value", isRange ? "Value" : "Option", isRange ? NUMBER : {}], ["points", "Points", NUMBER]];
  const options = [["", "The best for you"], ...filled(term).map(({ value }) => [value, value])];
  return html`
    <fieldset class="term stack">
      <legend>Term ${at + 1}${term.name && `: ${term.name}`}</legend>
      <div class="fields">
        ${field("name", "Name", { required: true, placeholder: isRange ? "such as price" : "such as warranty", class: "name" })}
        ${field("kind", "Kind", { options: KINDS })}
      </div>
      ${isRange && html`<p class="quiet">Give the two ends of the range, and their points. Between two values the points follow a straight line.</p>`}
      <${Rows} rows=${term.values} onRows=${(values) => set({ values })} columns=${columns} noun=${isRange ? "value" : "option"} of=" of term ${at + 1}" least=${2} />
      <div class="fields">
        ${isRange && field("unit", "Unit", { placeholder: "$, days, %" })}
        ${isRange && field("step", "Step", { ...NUMBER, min: 0, placeholder: usualStep(term) })}
        ${field("opening", "Opening value", isRange ? { ...NUMBER, placeholder: "the best end" } : { options })}
      </div>
      ${onRemove && html`<div><${Button} class="small" aria-label="Remove term ${at + 1}" onClick=${onRemove}>Remove term<//></div>`}
    </fieldset>`;
}

export const terms = {
  from({ points, steps = {}, units = {}, opening = {} }) {
    const term = ([name, table]) => ({
      name,
      kind: name in steps ? "range" : "options",
      unit: text(units[name]),
      step: text(steps[name]),
      opening: text(opening[name]),
      values: Object.entries(table).map(([value, points]) => ({ value, points: text(points) })),
    });
    return points ? Object.entries(points).map(term) : [NEW_TERM];
  },
  to(rows) {
    const isRange = (term) => term.kind === "range";
    const column = (has, valueOf) => byName(rows.filter(has), "name", valueOf, "the terms");
    return {
      points: column(Boolean, (term) => byName(filled(term), "value", (row) => Number(row.points), `the term "${term.name}"`)),
      steps: column(isRange, (term) => Number(term.step || usualStep(term))),
      units: column((term) => isRange(term) && term.unit.trim(), (term) => term.unit),
      opening: column((term) => term.opening !== "", (term) => (isRange(term) ? Number(term.opening) : term.opening.trim())),
    };
  },
  View({ rows, onRows }) {
    const list = useList(rows, onRows, ".name");
    const set = (at) => (cells) => list.set(at, "kind" in cells ? { ...cells, opening: "" } : cells);
    return html`
      <div class="stack" ref=${list.box}>
        ${rows.map((term, at) => html`<${Term} term=${term} at=${at} set=${set(at)} onRemove=${rows.length > 1 && (() => list.remove(at))} />`)}
        <div><${Button} class="add" onClick=${() => list.add(NEW_TERM)}>Add term<//></div>
      </div>`;
  },
};
