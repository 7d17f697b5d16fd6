// Results: money first, then each model's deals and points.
import { useLive } from "../hooks.js";
import { Field, Problem, Table, counted, figure, money } from "../parts.js";
import { html, useState } from "../vendor/preact.js";
import { Bar, Columns } from "./plots.js";
import { get } from "./session.js";

const PERIODS = [[7, "Last 7 days"], [30, "Last 30 days"], [90, "Last 90 days"], [365, "Last year"], ["", "All time"]];
const DAY = 86_400_000;
const MOST_COLUMNS = 92;
const SELLING = { title: "Sales", revenue: "Revenue", profit: "Over your lowest prices" };
const BUYING = { title: "Purchases", revenue: "Spent", profit: "Under your highest prices" };
const percent = (share) => `${Math.round(share * 100)}%`;
const points = (number) => number.toFixed(1);
const dayName = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" });

const estimate = (given, format) =>
  given ? html`${format(given.mean)}${given.low !== null && html` <small>${format(given.low)} to ${format(given.high)}</small>`}` : "–";

// The days without a conversation are there too, and many days share a column.
function overTime(days, period, inMoney) {
  const dated = days.filter((day) => day.name).map((day) => ({ ...day, at: Date.parse(day.name) / DAY }));
  const last = Math.max(Math.floor(Date.now() / DAY), dated.at(-1)?.at ?? 0);
  const first = period ? last - period + 1 : Math.min(dated[0]?.at ?? last, last - 6);
  const width = last - first < MOST_COLUMNS ? 1 : 7 * Math.ceil((last - first + 1) / 7 / MOST_COLUMNS);
  const columns = Array.from({ length: Math.floor((last - first) / width) + 1 }, (_, at) => {
    const from = first + at * width;
    const value = dated.filter((day) => day.at >= from && day.at < from + width).reduce((sum, day) => sum + day.revenue, 0);
    return { name: dayName(from * DAY), value, words: inMoney(value) };
  });
  return { columns, unit: width === 1 ? "day" : `${width} days` };
}

function Ledger({ ledger, period }) {
  const { currency, total } = ledger;
  const names = ledger.role === "buyer" ? BUYING : SELLING;
  const inMoney = (amount) => (amount === null ? "–" : money(amount, currency));
  const table = (kind, groups) => {
    const most = Math.max(...groups.map((group) => group.revenue)) || 1;
    const row = (group) => [
      group.name ?? `No ${kind.toLowerCase()}`,
      html`<${Bar} share=${group.revenue / most}>${inMoney(group.revenue)}<//>`,
      inMoney(group.profit),
      `${figure(group.deals)} of ${figure(group.conversations)}`,
      estimate(group.each, inMoney),
    ];
    const header = [kind, names.revenue, names.profit, "Deals of conversations", `${names.revenue} for each conversation`];
    return html`<${Table} class="figures" label="${names.title} in ${currency} by ${kind.toLowerCase()}" header=${header} rows=${groups.map(row)} />`;
  };
  const by = (kind) => {
    const groups = ledger[kind.toLowerCase()];
    const isCut = groups.reduce((sum, group) => sum + group.conversations, 0) < total.conversations;
    return groups.some((group) => group.name) && html`<h3>By ${kind.toLowerCase()}${isCut && `: the top ${groups.length}`}</h3>${table(kind, groups)}`;
  };
  const { columns, unit } = overTime(ledger.day, period, inMoney);
  const totals = { [names.revenue]: inMoney(total.revenue), [names.profit]: inMoney(total.profit), Deals: figure(total.deals), Conversations: figure(total.conversations) };
  return html`
    <section class="card stack">
      <h2>${names.title} in ${currency}</h2>
      <dl class="totals">${Object.entries(totals).map(([name, value]) => html`<div><dt class="quiet">${name}</dt><dd>${value}</dd></div>`)}</dl>
      <${Columns} label="${names.revenue} by ${unit}" columns=${columns} />
      <details><summary>The same as a table</summary>${table("Day", ledger.day)}</details>
      ${["Model", "Category", "Listing"].map(by)}
      <p class="quiet">
        "${names.profit}" counts the deals for which you set one. A released deal counts as none, and days are in UTC.
        The small figures are 95% intervals.
      </p>
    </section>`;
}

function Models({ title, rows, inStudy }) {
  const name = (row) => (rows.some((other) => other !== row && other.model === row.model) ? `${row.model} (${row.checksum.slice(0, 6)})` : row.model);
  const cells = (row) => [
    name(row),
    `${figure(row.finished)} of ${figure(row.begun)}`,
    estimate(row.deal_rate, percent),
    estimate(row.payoff, points),
    ...(inStudy ? [estimate(row.partner_payoff, points), estimate(row.rating, points)] : []),
  ];
  const header = ["Model", "Finished", "With a deal", "Agent's points of 10", ...(inStudy ? ["Visitor's points of 10", "Rating of 5"] : [])];
  return rows.length > 0 && html`
    <section class="card stack">
      <h2>${title}</h2>
      <${Table} class="figures" label=${title} header=${header} rows=${rows.map(cells)} />
      <p class="quiet">Means over the finished conversations, with 95% intervals. Each brief's points are scaled so that its best deal earns 10, and no deal earns 0. Compare models within one game only.</p>
    </section>`;
}

function Trials({ rows }) {
  const cells = (row) => (trial) => [
    `${row.model} against ${trial.against}`,
    Object.entries(trial.shares).map(([name, share]) => `${name} ${percent(share)}`).join(", "),
    counted(trial.conversations, "conversation"),
    ...[trial.revenue_gain, trial.profit_gain].map((gain) => estimate(gain, (amount) => (amount > 0 ? "+" : "") + money(amount, trial.currency))),
  ];
  const trials = rows.flatMap((row) => row.money.filter((trial) => trial.against).map(cells(row)));
  return trials.length > 0 && html`
    <section class="card stack">
      <h2>Models that shared customers, of all time</h2>
      <${Table} class="figures" label="Trials" header=${["Model", "Shares", "It had", "More revenue", "More over the lowest price"]} rows=${trials} />
      <p class="quiet">The difference for each conversation. Where its 95% interval holds 0, neither model is shown to be ahead.</p>
    </section>`;
}

export function Results() {
  const [days, setDays] = useState(30);
  const load = async (_, signal) => ({ days, ledgers: await get("sales", { days }, signal), rows: await get("results", {}, signal) });
  const { data, error } = useLive(load, 10, [days]);
  return html`
    <div id="results" class="stack">
      <div class="row wrap">
        <h1 class="grow">Results</h1>
        <${Field} label="Period" options=${PERIODS} value=${days} onValue=${setDays} />
      </div>
      <${Problem} error=${!error?.passing && error} />
      ${data && html`
        ${data.ledgers.map((ledger) => html`<${Ledger} ledger=${ledger} period=${Number(data.days)} />`)}
        ${!data.ledgers.length && html`<p class="card">No conversation about a price falls in this period.</p>`}
        <${Trials} rows=${data.rows} />
        <${Models} title="Deals and points, of all time" rows=${data.rows.filter((row) => !row.study)} />
        <${Models} title="The study" rows=${data.rows.filter((row) => row.study)} inStudy />`}
    </div>`;
}
