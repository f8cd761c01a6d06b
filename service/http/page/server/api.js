// Calls the server. Paths are relative, so that the page also works behind a proxy's prefix.
export const SENSES = "v1/senses";
export const EMBEDDINGS = "v1/token-embeddings";

// The server sends 503 while it shuts down, and a proxy sends the others once it has gone.
const GONE_STATUSES = [502, 503, 504];

export class Unavailable extends Error {}

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.needsKey = status === 401;
    this.isBusy = status === 429;
    this.isFinal = status === 422; // the same request would be refused again
  }
}

let authorization = "";
const replies = new Map();

export function useKey(key) {
  // A header holds bytes, and the server compares the key in UTF-8.
  authorization = String.fromCharCode(...new TextEncoder().encode(`Bearer ${key.trim()}`));
}

export const hasKey = () => Boolean(authorization);

export async function call(path, signal, body) {
  let response, text;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: authorization ? { Authorization: authorization } : {},
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal,
    });
    text = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Unavailable();
  }
  signal.throwIfAborted();
  if (response.ok) return JSON.parse(text);
  if (GONE_STATUSES.includes(response.status)) throw new Unavailable();
  const isOurs = response.headers.get("Content-Type") === "application/json";
  const reason = isOurs && JSON.parse(text).error;
  throw new Refusal(response.status, reason || `The server answered ${response.status}.`);
}

// The same request always has the same reply, so it is sent only once.
export async function cachedCall(path, signal, body) {
  const request = JSON.stringify([path, body]);
  if (!replies.has(request)) replies.set(request, await call(path, signal, body));
  signal.throwIfAborted();
  return replies.get(request);
}

export const forgetReplies = () => replies.clear();
