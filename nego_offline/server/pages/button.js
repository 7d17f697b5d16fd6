// The button on a shop's own page: <script src=".../pages/button.js" data-listing="ID"></script>
// It asks the server for nothing until it is pressed.
(() => {
  const script = document.currentScript;
  const { listing, link, label = "Make an offer" } = script.dataset;
  const at = (path) => new URL(`..${path}`, script.src);
  const kept = `nego ${at("/")} ${listing}`;

  function element(tag, properties, style = {}) {
    const made = Object.assign(document.createElement(tag), properties);
    Object.assign(made.style, style);
    return made;
  }

  const button = element("button", { type: "button", className: "nego-button", textContent: label });
  const note = element("span", { className: "nego-note", role: "status" }, { marginLeft: ".5em" });
  const dialog = element("dialog", { className: "nego-dialog", ariaLabel: label }, { padding: 0, border: 0 });
  const close = element("button", { type: "button", textContent: "Close" }, { display: "block", margin: "6px 6px 6px auto" });
  const size = { display: "block", width: "min(26rem, 88vw)", height: "min(40rem, 80dvh)", border: 0 };
  const frame = element("iframe", { title: label }, size);
  dialog.append(close, frame);
  script.after(button, note, dialog);

  // A visitor who comes back goes on with an open conversation, or with a deal that is still held.
  async function earlierLink() {
    const earlier = localStorage.getItem(kept);
    const answer = earlier && (await fetch(at(`${earlier}/state`)));
    if (!answer || answer.status === 404) return null;
    const view = await answer.json();
    return !view.done || view.purchase?.sale === "held" ? earlier : null;
  }

  let key; // kept until it is answered, so that a second try starts no second conversation
  async function newLink() {
    key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
    const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
    const answer = await fetch(at("/public/conversations"), { method: "POST", headers, body: JSON.stringify({ listing }) });
    const { link, detail } = await answer.json();
    if (answer.status >= 500) throw new Error(detail);
    key = null;
    if (link) localStorage.setItem(kept, link);
    else note.textContent = typeof detail === "string" ? detail : "There is no such listing.";
    return link;
  }

  button.onclick = async () => {
    button.disabled = true;
    note.textContent = "Opening\u2026";
    try {
      const path = link ?? (await earlierLink()) ?? (await newLink());
      if (path) [frame.src, note.textContent] = [at(path), ""];
      button.disabled = false; // or the dialog could not give the focus back
      if (path) dialog.showModal();
    } catch (error) {
      note.textContent = "The chat cannot be reached.";
      button.disabled = false;
      console.error(`Is ${at("/")} running, with --origin ${location.origin}?`, error);
    }
  };
  close.onclick = () => dialog.close();
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== at("/").origin || data?.type !== "nego:deal") return;
    button.dispatchEvent(new CustomEvent(data.type, { bubbles: true, detail: data.detail }));
  });
})();
