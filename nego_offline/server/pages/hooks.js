// State that follows the server, and actions that count once.
import { sleep } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

const DOUBLE_TAP = 0.5; // seconds for which an action stays under way, however quick its answer
const connection = new EventTarget();

// The second click of a double one may land on a button that the first has brought there.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, a")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// Calls `load(last, signal)` again and again, `rest` seconds apart. `put` shows newer data at once.
export function useLive(load, rest, dependencies) {
  const [state, setState] = useState({});
  const put = (data) => setState((was) => ({ data: data.revision < was.data?.revision ? was.data : data }));
  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      let last, lost;
      while (!stop.signal.aborted) {
        try {
          last = await load(last, stop.signal);
          if (stop.signal.aborted) return;
          put(last);
          if (lost) connection.dispatchEvent(new Event("back"));
          lost = false;
        } catch (error) {
          if (stop.signal.aborted) return;
          setState((was) => (error.status === 404 || error.status === 422 ? { error } : { ...was, error }));
          if (error.status === 404) return;
          [last, lost] = [undefined, true];
        }
        await sleep(lost ? 1 : rest);
      }
    })();
    return () => stop.abort();
  }, dependencies);
  return { ...state, put };
}

// The answer to `ask()`, once the person has stopped typing. It is empty while `question` is another's.
export function useAnswer(question, ask) {
  const [state, setState] = useState({});
  const key = JSON.stringify(question);
  useEffect(() => {
    let wanted = Boolean(question);
    (async () => {
      for (await sleep(0.2); wanted; await sleep(1)) {
        const outcome = await ask().then((data) => ({ data }), (error) => ({ error }));
        if (wanted) setState({ key, ...outcome });
        if (!outcome.error?.passing) return;
      }
    })();
    return () => (wanted = false);
  }, [key]);
  return state.key === key ? state : { stale: state.data };
}

// `run(name, action)` ignores a repeat of what is under way. With `what`, only a repeat of the same thing.
export function useActions() {
  const running = useRef(new Map());
  const [, redraw] = useState();
  const [error, setError] = useState(null);
  useEffect(() => {
    const over = () => setError((error) => (error?.passing ? null : error));
    connection.addEventListener("back", over);
    return () => connection.removeEventListener("back", over);
  }, []);

  async function run(name, action, what) {
    const key = name + JSON.stringify(what);
    if (running.current.has(key)) return;
    running.current.set(key, name);
    setError(null);
    redraw({});
    await Promise.all([(async () => action())(), sleep(DOUBLE_TAP)]).catch(setError);
    running.current.delete(key);
    redraw({});
  }
  const isBusy = (name) => [...running.current.values()].includes(name);
  // What a button needs to run an action, and to show that it is under way.
  const button = (name, action) => ({ busy: isBusy(name), onClick: () => run(name, action) });
  return { run, isBusy, button, error, clear: () => setError(null) };
}

// State that outlasts a visit to another view, and a reload, if it has a `name`.
export function useKept(name, first) {
  const [state, setState] = useState(() => (name && JSON.parse(sessionStorage.getItem(name))) ?? first());
  useLayoutEffect(() => void (name && sessionStorage.setItem(name, JSON.stringify(state))), [state]);
  return [state, setState];
}

export function useTitle(title) {
  useEffect(() => void (document.title = title), [title]);
}
