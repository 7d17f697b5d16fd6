// Requests to the server, and their failures in words for a person.

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, seconds * 1000));
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const RETRY_AFTER = [0.5, 1.5]; // seconds
const [READ_WITHIN, CHANGE_WITHIN] = [8, 60]; // seconds. A reply may wait for a language model
const BY_STATUS = {
  0: "The server cannot be reached. Nothing is lost: try again.",
  401: "That is not the owner's token.",
  413: "That is too long to send.",
  500: "The server has a problem. Nothing is lost: try again.",
};

export class Failure extends Error {
  constructor(status, detail) {
    const fault = Array.isArray(detail) ? detail[0] : null;
    super(BY_STATUS[Math.min(status, 500)] ?? (fault ? inWords(fault) : (detail ?? BY_STATUS[500])));
    Object.assign(this, { status, field: fault?.loc.at(-1), passing: !status || status >= 500 });
  }
}

// The server's own refusals are sentences. Those of its checks of types are meant for programs.
function inWords({ type, loc, msg }) {
  const name = String(loc.at(-1)).replaceAll("_", " ");
  if (type === "value_error") return msg.replace(/^Value error, /, "").replace(/, not None\b/, "");
  if (type === "string_too_long") return `The ${name} is too long.`;
  if (/^(greater|less)_than/.test(type)) return `${msg.replace("Input should", `The ${name} must`)}.`;
  return `The ${name} cannot be used as it is written.`;
}

export async function request(method, path, { body, key, token, signal } = {}) {
  const given = { "Content-Type": body && "application/json", "Idempotency-Key": key, Authorization: token && `Bearer ${token}` };
  const headers = Object.entries(given).filter(([, value]) => value);
  const signals = [signal, AbortSignal.timeout(1000 * (method === "GET" ? READ_WITHIN : CHANGE_WITHIN))].filter(Boolean);
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal: AbortSignal.any(signals) }).catch(() => null);
  if (response?.status === 204) return null;
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  throw new Failure(response?.ok ? 0 : (response?.status ?? 0), answer?.detail);
}

// The keys of requests that got no answer. Sent again, such a request keeps its key, and so counts once.
const unanswered = new Map();
// The last request about each conversation. The next waits for it, so that they arrive in order.
const queues = new Map();

export function post(path, body = {}, options = {}) {
  const what = path + JSON.stringify(body);
  const attempt = async ([pause, ...pauses]) => {
    unanswered.set(what, unanswered.get(what) ?? newKey());
    try {
      const answer = await request("POST", path, { body, key: unanswered.get(what), ...options });
      unanswered.clear();
      return answer;
    } catch (error) {
      if (!error.passing) unanswered.delete(what);
      if (!error.passing || !pause) throw error;
      return sleep(pause).then(() => attempt(pauses));
    }
  };
  const about = path.replace(/\/[^/]*$/, "");
  const sent = Promise.allSettled([queues.get(about)]).then(() => attempt(RETRY_AFTER));
  queues.set(about, sent);
  return sent;
}

// For `catch`: what is not there is null, and any other failure stays one.
export const unlessGone = (error) => (error.status === 404 ? null : Promise.reject(error));

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0));
