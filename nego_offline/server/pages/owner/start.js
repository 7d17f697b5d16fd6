// A new conversation, from the empty form to its link.
import { useKept } from "../hooks.js";
import { Check, Field } from "../parts.js";
import { html } from "../vendor/preact.js";
import { BriefForm } from "./brief.js";
import { act, forget, place } from "./session.js";

const DRAFT = "nego-draft";

export function Start({ models }) {
  const [{ customer, opens }, setOwn] = useKept(`${DRAFT} partner`, () => ({ customer: "", opens: true }));
  async function start(terms) {
    const { id } = await act("conversations", { ...terms, customer: customer.trim() || null, opens });
    forget(DRAFT);
    location.hash = place({ talk: id, new: 1 });
  }
  return html`
    <h1>New conversation</h1>
    <${BriefForm} models=${models} keptAs=${DRAFT} action="Start and get the link" onSubmit=${start}
      above=${html`<${Field} id="partner" label="Partner" hint="Their name in your inbox. They do not see it." maxlength="200" value=${customer} onValue=${(customer) => setOwn({ customer, opens })} />`}
      below=${html`<${Check} id="opens" label="The agent speaks first" checked=${opens} onValue=${(opens) => setOwn({ customer, opens })} />`} />`;
}
