import { $, call, handler } from "./common.js";

// A visitor who comes back goes on with the same conversation, and cannot draw again for a better one.
async function earlierLink() {
  const link = localStorage.getItem("nego-study");
  return link && (await fetch(`.${link}/state`)).status !== 404 ? link : null;
}

$("begin").onclick = handler("error", async () => {
  const link = (await earlierLink()) ?? (await call("study", {})).link;
  localStorage.setItem("nego-study", link);
  location.assign(`.${link}`);
});
