// The form controls that shape requests.
import { byId, say } from "./shared/dom.js";
import { conjugates } from "./shared/words.js";

const LAYERS = {
  "": "The sense table for a verb or an adjective, and the default layer for any other word.",
  default: "The layer that the model gives when a request names none.",
  senses: "The sense table, in place of a layer. Only dictionary words are in it.",
  0: "Layer 0 sees no context, so a token has the same vector in every sentence.",
  average: "The mean of all the layers.",
};
const UPPER_LAYER = "Each layer reads the one below it, and so knows more of the context.";
const MERGES = {
  concat: "puts the two readings side by side",
  sum: "adds the two readings",
  mean: "averages the two readings",
  weighted: "averages the two readings, with the share that you set",
  forward: "keeps only the left-to-right reading",
  backward: "keeps only the right-to-left reading",
};

export const valuesOf = (...ids) => ids.map((id) => byId(id).value);

// The model's vectors of a verb group by spelling (썼, 쓰, 쓴), and the sense table's by sense.
export function usesSenseTable(choice) {
  const layer = byId("layer").value;
  return Boolean(choice?.word) && (layer ? layer === "senses" : conjugates(choice.word));
}

export function explainControls(choice) {
  const [layer, merge] = valuesOf("layer", "merge");
  const hasMerge = !usesSenseTable(choice);
  byId("merge").disabled = !hasMerge;
  byId("alpha-label").hidden = !hasMerge || merge !== "weighted";
  say("layer-note", LAYERS[layer] ?? UPPER_LAYER);
  say(
    "merge-note",
    hasMerge
      ? `The model reads a sentence in both directions. This merge ${MERGES[merge]}.`
      : "Half of a sense table's vector is its context, and half is how likely each entry is. " +
          "It has no directions to merge.",
  );
}

export function showServerInfo(info) {
  byId("model").textContent = `${info.model_id} on ${info.device}.`;
  const select = byId("layer");
  const chosen = select.value;
  const numbered = Array.from(
    { length: info.layers },
    (_, n) => new Option(n || "0 (no context)", n),
  );
  const named = [new Option("automatic", ""), new Option("default", "default")];
  const last = [new Option("average"), new Option("sense table", "senses")];
  select.replaceChildren(...named, ...numbered, ...last);
  if ([...select.options].some((option) => option.value === chosen)) select.value = chosen;
}

export function vectorOptions() {
  const [layer, merge, alpha] = valuesOf("layer", "merge", "alpha");
  const options = { merge };
  if (layer === "average") options.layer = layer;
  if (/^\d/.test(layer)) options.layer = Number(layer);
  if (merge === "weighted") options.alpha = Number(alpha);
  return options;
}

// Layer 0 has no gates, and the other choices are no single layer.
export const gatesLayer = () => Number(byId("layer").value) || 1;

// `update` brings the request up to date, if the text or a control has just changed.
export async function copyRequest(update) {
  if (byId("request").matches(".stale")) await update();
  const code = document.querySelector("#request:not(.stale) pre");
  if (!code) return say("copied", "There is no request for this text yet.");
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
