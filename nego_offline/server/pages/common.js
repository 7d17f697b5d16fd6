// What the pages share. Text enters a page as text nodes alone, and never as HTML.

export const $ = (id) => document.getElementById(id);
export const spaced = (name) => String(name).replaceAll("_", " ");

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export function table(header, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  const whole = element("table", {}, element("thead", {}, row("th", header)), body);
  return element("div", { className: "scroll" }, whole);
}

// The last request that got no answer. Sent again it keeps its key, so that it counts once.
let unanswered = {};

export async function call(path, body, headers = {}) {
  const request = { headers };
  if (body !== undefined) {
    const json = JSON.stringify(body);
    if (unanswered.what !== path + json) {
      unanswered = { what: path + json, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    const more = { "Content-Type": "application/json", "Idempotency-Key": unanswered.key };
    Object.assign(request, { method: "POST", body: json, headers: { ...headers, ...more } });
  }
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server cannot be reached. Nothing is lost: try again.");
  });
  if (body !== undefined && response.status < 500) unanswered = {};
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (response.ok) return answer;
  const words = (each) => (each.type === "value_error" ? each.msg : `${each.loc.at(-1)}: ${each.msg}`);
  const message = Array.isArray(answer.detail) ? answer.detail.map(words).join(" ") : answer.detail;
  throw Object.assign(new Error(message), { status: response.status, field: answer.detail[0]?.loc?.at(-1) });
}

// A handler that runs one at a time, and shows its error in the element with that id.
let busy = false;
export function handler(errorId, action) {
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    $(errorId).textContent = "";
    try {
      await action(event);
    } catch (error) {
      $(errorId).textContent = error.message;
    } finally {
      busy = false;
    }
  };
}

export async function poll(refresh, seconds) {
  while (true) {
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
    if (!document.hidden && !busy) await refresh().catch(() => {}); // the next round tries again
  }
}

// Only new messages are added, so that a screen reader hears each once, and focus stays where it is.
export function extendLog(log, turns, bubble) {
  const shown = log.childElementCount;
  log.append(...turns.slice(shown).map((turn, at) => bubble(turn, shown + at)));
  if (turns.length > shown) log.scrollTop = log.scrollHeight;
}

export function bubble(own, who, text, ...notes) {
  const name = element("div", { className: "quiet" }, who);
  return element("div", { className: own ? "said own" : "said" }, name, element("p", {}, text), ...notes);
}

// Fills a box with the controls of an offer's JSON Schema, and gives a function that reads the offer.
export function offerControls(box, schema, start) {
  const control = (part, value) => {
    if (!part.enum) {
      // A browser counts the steps from the starting value.
      const limits = part.step && value !== undefined ? { step: part.step, defaultValue: value } : { step: "any" };
      const input = element("input", { type: "number", inputMode: "decimal", required: true, ...limits });
      return [input, () => input.valueAsNumber];
    }
    const select = element("select", {}, ...part.enum.map((choice) => new Option(choice)));
    select.selectedIndex = Math.max(part.enum.indexOf(value), 0);
    return [select, () => part.enum[select.selectedIndex]];
  };
  const parts = Object.entries(schema.properties ?? { "Your offer": schema });
  const controls = parts.map(([name, part]) => [name, ...control(part, start?.[name])]);
  const labels = parts.map(([name, { description, step }]) => {
    const notes = [description, step && step !== 1 && `steps of ${step}`].filter(Boolean).join(", ");
    return spaced(name) + (notes && ` (${notes})`);
  });
  box.replaceChildren(...controls.map(([, input], at) => element("label", {}, labels[at], input)));
  const words = parts.flatMap(([, part]) => part.enum ?? []).concat(labels);
  box.classList.toggle("short", words.every((word) => String(word).length < 7));
  if (!schema.properties) return controls[0][2];
  return () => Object.fromEntries(controls.map(([name, , read]) => [name, read()]));
}

export const ACTS = {
  propose: "Offer",
  final: "Final offer",
  accept: "Accepted",
  reject: "Refused",
  quit: "Left",
  talk: "No move",
};
