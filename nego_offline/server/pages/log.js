// A conversation's messages, and the box in which to write one.
import { Terms, standingOf } from "./offers.js";
import { Button, capital, dated, keepFocus, submits } from "./parts.js";
import { html, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

export const ACTS = { propose: "Offer", final: "Final offer", accept: "Accepted", reject: "Refused", quit: "Left", talk: "No move" };

// The cells of the last offer that the same writer made.
export const offerBefore = (messages, at) => messages.slice(0, at).findLast((said) => said.offer && said.by === messages[at].by)?.cells;

// A package is shown once. While it stands under the messages, a message only points there. Later it says what it changed.
function Package({ board, said: { cells }, before }) {
  const isBelow = (!board.done || board.status === "deal") && JSON.stringify(standingOf(board)?.cells) === JSON.stringify(cells);
  const changed = board.controls.filter(({ name }) => name in cells && cells[name][0] !== before?.[name]?.[0]);
  const changes = changed.map(({ name, label }) => `${label}: ${cells[name][0]}`).join("; ");
  const whose = board.columns.length ? `${board.columns[0]} ` : "";
  const summary = !before ? "The opening terms" : changes ? capital(whose + changes) : "The same terms as before";
  return html`
    <details class="package">
      <summary>${isBelow ? "The terms below" : summary}</summary>
      <${Terms} board=${board} cells=${cells} />
    </details>`;
}

export function Message({ board, said, before, who, time, isOwn, children }) {
  const { text, act, offer, cells, around } = said;
  const terms = Object.keys(cells).length > 1 && html`<${Package} board=${board} said=${said} before=${before} />`;
  const [lead, tail] = around.map((part) => part.trim());
  const move = `${ACTS[act]}${cells[""] ? `: ${cells[""][0]}` : ""}`;
  const isRead = text && offer && said.by !== "agent" && !around.length; // a person's words, so say how they were read
  return html`
    <div class="said ${isOwn ? "own" : ""}">
      <small title=${time && dated(time)}>${who}</small>
      ${around.length ? html`${lead && html`<p>${lead}</p>`}${terms}${tail && html`<p>${tail}</p>`}` : html`<p>${text || move}</p>`}
      ${isRead && html`<small>${said.restores ? "It restores the earlier" : "Read as"} ${move.replace(/^./, (first) => first.toLowerCase())}</small>`}
      ${(isRead || !text) && terms}
      ${children}
    </div>`;
}

// It stays at its end as messages come and as the keyboard opens, unless the person has scrolled up.
export function Log({ count, sending, children }) {
  const log = useRef();
  const isAtEnd = useRef(true);
  const toEnd = () => void (log.current.scrollTop = log.current.scrollHeight);
  const onScroll = ({ target }) => (isAtEnd.current = target.scrollHeight - target.scrollTop - target.clientHeight < 60);
  useLayoutEffect(toEnd, [count, sending.length]);
  useLayoutEffect(() => {
    const sizes = new ResizeObserver(() => isAtEnd.current && toEnd());
    sizes.observe(log.current);
    return () => sizes.disconnect();
  }, []);
  return html`
    <div id="log" class="log" ref=${log} onScroll=${onScroll} role="log" aria-label="Messages" tabindex="0">
      ${children}
      ${sending.map(({ text }) => html`<div class="said own sending"><small>Sending…</small><p>${text}</p></div>`)}
    </div>`;
}

// The text that is being written, and the messages on their way. One that fails goes back into the box.
export function useDraft(ownTexts) {
  const [text, setText] = useState("");
  const [sending, setSending] = useState([]);
  const copies = (words) => ownTexts.filter((each) => each === words).length;
  async function send(words, deliver) {
    const message = { text: words, copies: copies(words) };
    setText((now) => now.replace(words, ""));
    setSending((all) => [...all, message]);
    try {
      await deliver();
    } catch (error) {
      setText((now) => `${words} ${now}`.trim());
      throw error;
    } finally {
      setSending((all) => all.filter((each) => each !== message));
    }
  }
  return { text, setText, send, sending: sending.filter((message) => copies(message.text) === message.copies) };
}

export function Composer({ draft, actions, placeholder, onSend, children }) {
  const text = draft.text.trim();
  const submit = () => text && actions.run("send", () => onSend(text), text);
  // Enter sends, and with Shift starts a new line.
  const onKeyDown = (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submits(submit)(event);
  return html`
    <form id="say" class="say" onSubmit=${submits(submit)}>
      <textarea id="text" rows="1" aria-label="Message" placeholder=${capital(placeholder)} maxlength="5000" enterkeyhint="send" value=${draft.text}
        onKeyDown=${onKeyDown} onInput=${(event) => (actions.clear(), draft.setText(event.target.value))} />
      <${Button} type="submit" busy=${actions.isBusy("send")} onMouseDown=${keepFocus}>Send<//>
      ${children}
    </form>`;
}
