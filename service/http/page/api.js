// Paths are relative, so that the page also works behind a proxy's prefix.
export const EMBEDDINGS = "v1/token-embeddings";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let key = "";

export function useKey(given) {
  key = given.trim();
}

export async function call(path, body, signal) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: key ? { Authorization: `Bearer ${key}` } : {},
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({}));
  throw new Refusal(response.status, reply.error ?? `The server answered ${response.status}.`);
}

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// The key is never shown: the code reads it from the environment.
export function asCode(language, body) {
  const url = new URL(EMBEDDINGS, document.baseURI).href;
  if (language === "curl") {
    const bearer = key ? '  -H "Authorization: Bearer $KOELMO_API_KEY" \\\n' : "";
    return `curl ${shellQuoted(url)} \\\n  -H 'Content-Type: application/json' \\\n${bearer}` +
      `  -d ${shellQuoted(JSON.stringify(body))}`;
  }
  const bearer = key ? ', "Authorization": "Bearer " + os.environ["KOELMO_API_KEY"]' : "";
  return `import json, ${key ? "os, " : ""}urllib.request

body = ${JSON.stringify(body, null, 2)}
headers = {"Content-Type": "application/json"${bearer}}
request = urllib.request.Request(${JSON.stringify(url)}, json.dumps(body).encode(), headers)
reply = json.load(urllib.request.urlopen(request))
print(reply["results"][0]["tokens"])`;
}
