// A request as code to copy. The key is never shown: the code reads it from the environment.
import { hasKey } from "./api.js";

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function curl(url, body) {
  return [
    `curl ${shellQuoted(url)}`,
    "-H 'Content-Type: application/json'",
    ...(hasKey() ? ['-H "Authorization: Bearer $KOELMO_API_KEY"'] : []),
    `-d ${shellQuoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
}

function python(url, body) {
  const bearer = hasKey() ? ', "Authorization": "Bearer " + os.environ["KOELMO_API_KEY"]' : "";
  return `import json, ${hasKey() ? "os, " : ""}urllib.request

body = ${JSON.stringify(body)}
headers = {"Content-Type": "application/json"${bearer}}
request = urllib.request.Request(${JSON.stringify(url)}, json.dumps(body).encode(), headers)
print(json.load(urllib.request.urlopen(request)))`;
}

export function snippet(language, path, body) {
  return (language === "curl" ? curl : python)(new URL(path, document.baseURI).href, body);
}
