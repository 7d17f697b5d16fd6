import { newKey, post, request, unlessGone } from "./api.js";
import { useActions } from "./hooks.js";
import { Button, Problem } from "./parts.js";
import { html, render } from "./vendor/preact.js";

// A visitor who comes back goes on with the same conversation, and cannot draw again for a better one.
async function earlierLink() {
  const link = localStorage.getItem("nego-study");
  return link && request("GET", `.${link}/state`).then(() => link, unlessGone);
}

async function begin() {
  // The key outlasts the page, so a reload after a lost answer gets that answer.
  localStorage.setItem("nego-study-key", localStorage.getItem("nego-study-key") ?? newKey());
  const link = (await earlierLink()) ?? (await post("study", {}, { key: localStorage.getItem("nego-study-key") })).link;
  localStorage.setItem("nego-study", link);
  location.assign(`.${link}`);
}

function Consent() {
  const actions = useActions();
  return html`<${Button} id="begin" class="main" ...${actions.button("begin", begin)}>Agree and begin<//><${Problem} error=${actions.error} />`;
}

render(html`<${Consent} />`, document.getElementById("consent"));
