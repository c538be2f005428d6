// Gets the page a token: from the link of `peer open`, from an earlier visit, or from the form.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { sentence } from "./format.js";

const REJECTED = "peer-rejected";

/** Resolves once there is a token. */
export async function signIn() {
  const problem = byId("sign-in-problem");
  if (sessionStorage.getItem(REJECTED)) problem.textContent = "Your token has expired or was revoked. Sign in again.";
  sessionStorage.removeItem(REJECTED);

  // A new link that is opened in this same tab changes only the fragment.
  addEventListener("hashchange", () => codeInLink() && location.reload());
  const code = codeInLink();
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    await api.signInWithCode(code).catch((error) => (problem.textContent = sentence(error.message)));
  }
  if (!api.signedIn()) await askForToken(problem);

  byId("sign-out").onclick = () => leave("/");
  addEventListener("storage", () => api.signedIn() || location.reload());
  api.session.addEventListener("rejected", () => {
    sessionStorage.setItem(REJECTED, "yes");
    leave(location.pathname + location.search);
  });
}

const codeInLink = () => new URLSearchParams(location.hash.slice(1)).get("code");

// Loading the page afresh leaves nothing of the documents in it.
function leave(url) {
  api.signOut();
  location.replace(url);
}

function askForToken(problem) {
  const input = byId("token");
  byId("sign-in").hidden = false;
  input.focus();
  return new Promise((resolve) => {
    byId("sign-in-form").onsubmit = async (event) => {
      event.preventDefault();
      try {
        await api.signInWithToken(input.value.trim());
        input.value = "";
        byId("sign-in").hidden = true;
        resolve();
      } catch (error) {
        problem.textContent = sentence(error.message);
      }
    };
  });
}
