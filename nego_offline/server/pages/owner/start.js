// A new conversation, from the empty form to its link.
import { Check, Field } from "../parts.js";
import { html, useState } from "../vendor/preact.js";
import { BriefForm } from "./brief.js";
import { act, place } from "./session.js";

export function Start({ models }) {
  const [customer, setCustomer] = useState("");
  const [opens, setOpens] = useState(true);
  async function start(terms) {
    const { id } = await act("conversations", { ...terms, customer: customer.trim() || null, opens });
    location.hash = place({ talk: id, new: 1 });
  }
  return html`
    <h1>New conversation</h1>
    <${BriefForm} models=${models} action="Start and get the link" onSubmit=${start}
      above=${html`<${Field} id="partner" label="Partner" hint="Their name in your inbox. They do not see it." maxlength="200" value=${customer} onValue=${setCustomer} />`}
      below=${html`<${Check} id="opens" label="The agent speaks first" checked=${opens} onValue=${setOpens} />`} />`;
}
