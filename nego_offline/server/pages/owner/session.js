// The owner's token, and requests that carry it.
import { post, query, request } from "../api.js";

export const session = new EventTarget();
export const token = () => sessionStorage.getItem("nego-token");
export const keepToken = (given) => (given ? sessionStorage.setItem("nego-token", given) : forget("nego-"));
export const forget = (prefix) => Object.keys(sessionStorage).forEach((name) => name.startsWith(prefix) && sessionStorage.removeItem(name));

async function authorised(send) {
  const used = token();
  try {
    return await send(used);
  } catch (error) {
    if (error.status === 401 && used === token()) session.dispatchEvent(new Event("refused"));
    throw error;
  }
}

export const call = (method, path, options) => authorised((token) => request(method, path, { ...options, token }));
export const get = (path, fields = {}, signal) => call("GET", `${path}?${query(fields)}`, { signal });
export const act = (path, body) => authorised((token) => post(path, body, { token }));
export const listingPath = (id) => `listings/${encodeURIComponent(id)}`;
export const place = (fields) => `#${query(fields)}`;
