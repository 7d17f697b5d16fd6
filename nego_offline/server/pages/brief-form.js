// The form of a brief, made from a model's examples, so that it suits any game.
import { element, spaced } from "./common.js";

const isMapping = (value) => typeof value === "object" && value !== null;

function readLines(text, numeric) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = line.match(/^(.*?)=(.*)$/)?.map((part) => part.trim()) ?? [];
      if (!name || !value) throw new Error(`write "${line}" as name = value.`);
      const number = Number(value);
      return [name, Number.isFinite(number) && (numeric || String(number) === value) ? number : value];
    }),
  );
}

// Gives the control, a hint for its label, and a function that reads it.
function control(value, others) {
  if (isMapping(value)) {
    const nested = Object.values(value).some(isMapping);
    const line = ([name, part]) =>
      nested ? `${JSON.stringify(name)}: ${JSON.stringify(part, null, 1).replace(/\n\s*/g, " ")}` : `${name} = ${part}`;
    const lines = Object.entries(value).map(line);
    const text = nested ? `{${lines.join(",\n")}}` : lines.join("\n");
    const area = element("textarea", { value: text, rows: Math.max(lines.length * (nested ? 2 : 1), 2) });
    const hint = nested ? ", as JSON" : ", a line for each name = value";
    const numeric = Object.values(value).some(Number.isFinite);
    return [area, hint, () => (nested ? JSON.parse(area.value) : readLines(area.value, numeric))];
  }
  if (typeof value !== "string") {
    const input = element("input", { type: "number", step: "any", value: value ?? "" });
    return [input, "", () => (input.value ? input.valueAsNumber : null)];
  }
  // A text in which the two sides differ is a choice of side.
  const input =
    value === others
      ? element("input", { value })
      : element("select", {}, ...[value, others].map((side) => new Option(side)));
  return [input, "", () => input.value];
}

// Fills a box with the fields, and gives a function that reads the brief.
export function briefFields(box, [example, others]) {
  const fields = Object.entries(example).map(([name, value]) => [name, ...control(value, others[name])]);
  const label = ([name, input, hint]) => element("label", { className: hint && "wide" }, spaced(name) + hint, input);
  box.replaceChildren(...fields.map(label));
  const read = ([name, , , value]) => {
    try {
      return [name, value()];
    } catch (error) {
      throw new Error(`In ${spaced(name)}: ${error.message}`);
    }
  };
  return () => Object.fromEntries(fields.map(read));
}
