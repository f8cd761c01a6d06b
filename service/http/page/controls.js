// The form controls that shape requests.
import { byId } from "./views/dom.js";

export const valuesOf = (...ids) => ids.map((id) => byId(id).value);

export function showServerInfo(info) {
  byId("model").textContent = `${info.model_id} on ${info.device}.`;
  const select = byId("layer");
  const chosen = select.value;
  const numbered = Array.from(
    { length: info.layers },
    (_, n) => new Option(n || "0 (no context)", n),
  );
  select.replaceChildren(new Option("default", ""), ...numbered, new Option("average"));
  if ([...select.options].some((option) => option.value === chosen)) select.value = chosen;
}

export function vectorOptions() {
  const [layer, merge, alpha] = valuesOf("layer", "merge", "alpha");
  const options = { merge };
  if (layer) options.layer = layer === "average" ? layer : Number(layer);
  if (merge === "weighted") options.alpha = Number(alpha);
  return options;
}

// Layer 0 has no gates, and the default and the average are no single layer.
export const gatesLayer = () => Number(byId("layer").value) || 1;

export async function copyRequest() {
  const code = byId("request").querySelector("pre");
  if (!code) return;
  try {
    await navigator.clipboard.writeText(code.textContent);
    byId("copied").textContent = "Copied";
  } catch {
    // The clipboard needs HTTPS or localhost, and the visitor's permission.
    code.focus();
    getSelection().selectAllChildren(code);
    byId("copied").textContent = "Selected. Press Ctrl+C or ⌘C to copy it.";
  }
}
