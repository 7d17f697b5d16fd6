// Offers as tables, and the controls that make one. The owner and the partner have the same.
import { Button, capital, keepFocus, money, submits } from "./parts.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

const partsOf = (shown) => (!shown ? {} : typeof shown.offer === "object" ? shown.offer : { "": shown.offer });
const isSame = (one, other) => Object.keys({ ...one, ...other }).every((name) => one[name] === other[name]);

export const standingOf = (board) => board.standing && (board.standing.yours ? board.your_offer : board.their_offer);

export const Terms = ({ board: { controls, columns }, cells }) => html`
  <table class="terms">
    ${columns.length > 0 && html`<thead><tr><td />${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>`}
    <tbody>
      ${controls.filter(({ name }) => name in cells).map(({ name, label }) => html`
        <tr><th scope="row">${capital(label)}</th>${cells[name].map((cell) => html`<td>${cell}</td>`)}</tr>`)}
    </tbody>
  </table>`;

// A deal that is made, or that waits for somebody's yes.
export const DealCard = ({ board, shown, title, tone = "", titleRef, children }) => html`
  <section class="deal-card ${tone}" aria-labelledby="deal-title">
    <h2 id="deal-title" tabindex="-1" ref=${titleRef}>${title}</h2>
    ${shown && html`<${Terms} board=${board} cells=${shown.cells} />`}
    ${shown?.worth && html`<p class="quiet">For you: ${shown.worth}.</p>`}
    ${children}
  </section>`;

function Input({ control: { label, options, unit, step }, value, isEdited, onValue }) {
  const input = useRef();
  // A value that the page put there is selected, so that typing replaces it and never adds to it.
  const select = () => isEdited || input.current.select?.();
  useLayoutEffect(() => void (input.current === document.activeElement && select()), [value, isEdited]);
  const onMouseDown = (event) => isEdited || (keepFocus(event), input.current.focus(), select());
  const given = { ref: input, required: true, "aria-label": `${capital(label)} in your offer${unit && ` (${unit})`}` };
  if (options.length) {
    const at = options.findIndex(([option]) => option === value);
    return html`
      <select ...${given} value=${at < 0 ? "" : at} onChange=${(event) => onValue(options[event.target.value][0])}>
        ${at < 0 && html`<option value="" disabled>Choose</option>`}
        ${options.map(([, words], index) => html`<option value=${index}>${words}</option>`)}
      </select>`;
  }
  // The arrow keys go by the term's step, though any number between the steps is an offer too.
  const onKeyDown = (event) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction || !step) return;
    event.preventDefault();
    onValue(String(+(Number(value ?? 0) + direction * step).toFixed(6)));
  };
  return html`
    <span class="amount">
      <input ...${given} type="number" inputmode="decimal" step="any" value=${value ?? ""} onFocus=${select} onMouseDown=${onMouseDown}
        onKeyDown=${onKeyDown} onInput=${(event) => onValue(event.target.value)} />
      ${unit && html`<small aria-hidden="true">${unit}</small>`}
    </span>`;
}

// The other side's offer beside yours, which starts from your last one, or else from theirs.
export function OfferForm({ board, theirMessages, actions, onOffer, onAccept, hidden }) {
  const { controls, columns, standing, your_offer: yours, their_offer: theirs } = board;
  const [edits, setEdits] = useState({});
  const [sent, setSent] = useState(null);
  useEffect(() => void (actions.isBusy("offer") || setEdits({})), [JSON.stringify(yours?.offer)]);

  const start = { ...partsOf(theirs), ...partsOf(yours) };
  const typed = { ...start, ...edits };
  const isFilled = ({ name }) => typed[name] !== undefined && typed[name] !== "";
  const valueOf = ({ name, options }) => (options.length ? typed[name] : Number(typed[name]));
  const draft = Object.fromEntries(controls.filter(isFilled).map((control) => [control.name, valueOf(control)]));
  const canAccept = standing && !standing.yours && controls.every(({ name }) => name in theirs.cells);
  const before = theirMessages.filter((said) => said.offer).at(-2)?.cells ?? {};

  function submit() {
    if (canAccept && isSame(draft, partsOf(standing))) return onAccept();
    setSent(edits);
    const made = async () => (await onOffer(draft[""] ?? draft)) && setEdits((now) => (now === edits ? {} : now));
    actions.run("offer", made, draft);
  }

  const row = (control) => {
    const { name, label } = control;
    const [now, was] = [theirs?.cells[name]?.[0], before[name]?.[0]];
    const isChanged = name in draft && name in start && draft[name] !== start[name];
    const onValue = (value) => (actions.clear(), setEdits({ ...edits, [name]: value }));
    return html`
      <tr key=${name}>
        <th scope="row">${capital(label)}</th>
        <td class="theirs">${was && was !== now ? html`<mark>${now}</mark> <small>was ${was}</small>` : (now ?? "–")}</td>
        <td class="yours ${isChanged ? "changed" : ""}">
          <${Input} control=${control} value=${typed[name]} isEdited=${name in edits && edits !== sent} onValue=${onValue} />
          ${isChanged && html`<span class="unseen">changed</span>`}
        </td>
      </tr>`;
  };
  const heading = (words, shown) => html`${words}${shown?.worth && html`<small>${shown.worth}</small>`}`;
  const amount = "" in draft ? ` ${money(draft[""], controls[0].unit)}` : "";
  const isEdited = !isSame(draft, partsOf(yours));
  return html`
    <form id="offer" class="offer" hidden=${hidden} aria-label="Offers" onSubmit=${submits(submit)}>
      <div class="sheet">
        <table>
          <thead>
            <tr>
              <td />
              <th scope="col">${heading(columns.length ? "They offer you" : "Their offer", theirs)}</th>
              <th scope="col" class="yours">${heading(columns.length ? "You ask for" : "Your offer", !isEdited && yours)}</th>
            </tr>
          </thead>
          <tbody>${controls.map(row)}</tbody>
        </table>
      </div>
      <div class="row buttons" onMouseDown=${keepFocus}>
        <${Button} id="accept" class="grow" disabled=${!canAccept} busy=${actions.isBusy("accept")} onClick=${onAccept}>Accept theirs<//>
        <${Button} type="submit" class="grow main" busy=${actions.isBusy("offer")}>${amount ? `Offer${amount}` : "Send offer"}<//>
      </div>
    </form>`;
}
