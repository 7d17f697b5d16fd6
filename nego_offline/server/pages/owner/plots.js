// The plots. Each has its figures in words too, for a screen reader.
import { html } from "../vendor/preact.js";

const scale = (low, high, from, to) => (value) => (high === low ? (from + to) / 2 : from + ((value - low) / (high - low)) * (to - from));

export function OffersPlot({ offers, limit }) {
  const amounts = [limit.amount, ...offers.map((offer) => offer.amount)];
  const x = scale(0, offers.length - 1, 14, 256);
  const y = scale(Math.min(...amounts), Math.max(...amounts), 122, 22);
  const points = offers.map((offer, at) => ({ ...offer, x: x(at), y: y(offer.amount) }));
  const side = (yours) => points.filter((point) => point.yours === yours);
  const label = (point, at, all) =>
    (at === all.length - 1 || (at === 0 && all.length > 1)) &&
    html`<text x=${point.x} y=${point.y + (point.yours ? -8 : 16)} text-anchor=${point.x < 50 ? "start" : point.x > 220 ? "end" : "middle"}>${point.words}</text>`;
  const line = (yours) => html`
    <g class=${yours ? "ours" : "others"}>
      <polyline points=${side(yours).map((point) => `${point.x},${point.y}`).join(" ")} />
      ${side(yours).map(({ x, y, words }) => html`<rect x=${x - 3.5} y=${y - 3.5} width="7" height="7" rx=${yours ? 4 : 0}><title>${words}</title></rect>`)}
      ${side(yours).map(label)}
    </g>`;
  const listed = (yours) => side(yours).map((point) => point.words).join(", ") || "none";
  return html`
    <figure>
      <svg id="plot" viewBox="0 0 270 144" role="img" aria-label="Your side's offers: ${listed(true)}. The partner's: ${listed(false)}.">
        <line class="limit" x1="0" x2="270" y1=${y(limit.amount)} y2=${y(limit.amount)} />
        ${line(true)}${line(false)}
      </svg>
      <figcaption class="row wrap quiet">
        <span class="ours">● Your side</span><span class="others">■ Partner</span><span>┄ ${limit.label}: ${limit.words}</span>
      </figcaption>
    </figure>`;
}

// Columns over time, each `{ name, value, words }`.
export function Columns({ label, columns }) {
  const highest = columns.reduce((one, other) => (other.value > one.value ? other : one));
  const column = ({ name, value, words }) => html`<div title="${name}: ${words}"><i style=${{ height: `${(100 * value) / (highest.value || 1)}%` }} /></div>`;
  return html`
    <figure>
      <figcaption class="quiet">${label}. The highest is ${highest.words}, on ${highest.name}.</figcaption>
      <div class="columns" role="img" aria-label=${label}>${columns.map(column)}</div>
      <div class="row quiet"><span class="grow">${columns[0].name}</span><span>${columns.at(-1).name}</span></div>
    </figure>`;
}

export const Bar = ({ share, children }) => html`<span class="bar">${children}<i style=${{ width: `${100 * share}%` }} /></span>`;
