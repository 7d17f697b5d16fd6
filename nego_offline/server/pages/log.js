// A conversation's messages, and the box in which to write one.
import { Terms, standingOf } from "./offers.js";
import { Button, capital, dated, keepFocus, submits } from "./parts.js";
import { html, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

export const ACTS = { propose: "Offer", final: "Final offer", accept: "Accepted", reject: "Refused", quit: "Left", talk: "No move" };

// A package is shown once. While the table under the messages has it, a message only points there.
function Package({ board, said }) {
  const isBelow = (!board.done || board.status === "deal") && JSON.stringify(standingOf(board)?.cells) === JSON.stringify(said.cells);
  return html`
    <details class="package">
      <summary>${isBelow ? "The terms below" : "Show the terms"}</summary>
      <${Terms} board=${board} cells=${said.cells} />
    </details>`;
}

export function Message({ board, said, who, time, isOwn, children }) {
  const { text, act, offer, cells, around } = said;
  const terms = Object.keys(cells).length > 1 && html`<${Package} board=${board} said=${said} />`;
  const [before, after] = around.map((part) => part.trim());
  const move = `${ACTS[act]}${cells[""] ? `: ${cells[""][0]}` : ""}`;
  const isRead = text && offer && said.by !== "agent" && !around.length; // a person's words, so say how they were read
  return html`
    <div class="said ${isOwn ? "own" : ""}">
      <small title=${time && dated(time)}>${who}</small>
      ${around.length ? html`${before && html`<p>${before}</p>`}${terms}${after && html`<p>${after}</p>`}` : html`<p>${text || move}</p>`}
      ${isRead && html`<small>Read as ${move.replace(/^./, (first) => first.toLowerCase())}</small>`}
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
