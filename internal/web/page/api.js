// Calls the peer. The token is kept in localStorage, which, unlike a cookie, belongs to one port
// and is never sent by the browser on its own.

const KEY = "peer-token";

/** A refusal by the peer, or with status 0 a failure to reach it. */
export class ApiError extends Error {
  constructor(status, { error, offset }) {
    super(error);
    this.status = status;
    this.offset = offset;
  }
}

/** Fires "rejected" when the peer no longer takes the stored token. */
export const session = new EventTarget();

export const signedIn = () => localStorage.getItem(KEY) !== null;

export const signOut = () => localStorage.removeItem(KEY);

export async function signInWithCode(code) {
  const { token } = await call("/api/session", { method: "POST", body: JSON.stringify({ code }) });
  localStorage.setItem(KEY, token);
}

export async function signInWithToken(token) {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, { error: "that is not a token: one starts with peer_ and has no spaces" });
  await call("/api/members", { headers: bearer(token) });
  localStorage.setItem(KEY, token);
}

export async function get(path, params = {}, signal = undefined) {
  try {
    return await call(`${path}?${new URLSearchParams(params)}`, { headers: bearer(localStorage.getItem(KEY)), signal });
  } catch (error) {
    if (error.status === 401) session.dispatchEvent(new Event("rejected"));
    throw error;
  }
}

const bearer = (token) => ({ Authorization: `Bearer ${token}` });

async function call(url, options) {
  let response, body;
  try {
    response = await fetch(url, options);
    body = await response.json();
  } catch {
    options.signal?.throwIfAborted();
    if (!response || response.ok) throw new ApiError(0, { error: "this peer does not answer. Check that peer serve is running" });
    body = { error: `the request was refused: ${response.status} ${response.statusText}` };
  }
  options.signal?.throwIfAborted();
  if (!response.ok) throw new ApiError(response.status, body);
  return body;
}
