// Fills each panel whose inputs have changed, and asks the server for what that needs.
import { gatesLayer, usesSenseTable, valuesOf, vectorOptions } from "./controls.js";
import { EMBEDDINGS, Refusal, SENSES, cachedCall } from "./server/api.js";
import { snippet } from "./server/snippets.js";
import { findUses, tokensOf } from "./text/uses.js";
import { byId, element, note, say } from "./shared/dom.js";
import { Panel } from "./views/panel.js";
import { entryCard, reading, summary } from "./views/senses/reading.js";
import { senseColours } from "./views/senses/colours.js";
import { gates } from "./views/vectors/gates.js";
import { similarity } from "./views/vectors/similarity.js";
import { substitutes } from "./views/vectors/substitutes.js";
import { revealChosenToken, tokenList } from "./views/vectors/tokens.js";

const VECTOR_CONTROLS = ["layer", "merge", "alpha"];
const CONTROLS_OF_PANEL = {
  reading: [],
  entries: [],
  sentences: [],
  similarity: VECTOR_CONTROLS,
  substitutes: [],
  gates: ["layer"],
  request: [...VECTOR_CONTROLS, "route", "language"],
};

export class Results {
  #panels;
  #state;
  #choose;

  // `state` holds the present `analysis` and `choice`. Every panel depends on the text and the choice.
  constructor(state, choose) {
    [this.#state, this.#choose] = [state, choose];
    this.#panels = new Map(
      Object.entries(CONTROLS_OF_PANEL).map(([id, controls]) => [
        id,
        new Panel(id, () => [state.choice, ...valuesOf("texts", ...controls)]),
      ]),
    );
  }

  markStale() {
    this.#panels.forEach((panel) => panel.markIfStale());
  }

  forget() {
    this.#panels.forEach((panel) => panel.forget());
  }

  async fill(signal, onFilled) {
    const { analysis, choice } = this.#state;
    const { sentences } = analysis;
    const colourOf = senseColours(sentences, choice?.lemma);
    const view = { sentences, choice, colourOf, choose: this.#choose };
    const fill = (id, build) => this.#fillPanel(id, build, signal).then(() => onFilled(id));
    const post = (path, body) => cachedCall(path, signal, body);

    byId("word").textContent = choice?.lemma ?? "a word";
    await fill("reading", () => reading(view, analysis.isCut));
    await fill("entries", () => entryCard(view));
    await fill("sentences", () => tokenList(view));
    revealChosenToken(byId("sentences"));
    say("summary", summary(sentences));
    if (!choice) {
      for (const id of this.#panels.keys()) await fill(id, () => [note("There is no text yet.")]);
      return;
    }

    const found = findUses(sentences, choice);
    const { uses } = found;
    await fill("similarity", async () => {
      const fromTable = usesSenseTable(choice);
      const request = { ...vectorsRequest(uses), senses_of: fromTable ? choice.lemma : null };
      return similarity(found, await post("page/vectors", request), fromTable, colourOf);
    });
    await fill("request", () => {
      const [route, language] = valuesOf("route", "language");
      const request =
        route === "senses"
          ? [SENSES, analysis.request]
          : [EMBEDDINGS, vectorsRequest(uses)];
      return [element("pre", { tabindex: 0, "data-key": "code" }, snippet(language, ...request))];
    });
    await fill("gates", async () => {
      const sentence = sentences[choice.row];
      return gates(
        sentence,
        choice,
        await post("page/gates", { text: sentence.text, layer: gatesLayer() }),
      );
    });
    await fill("substitutes", async () => {
      const guesses = [];
      for (const use of uses) {
        const token = use.sentence.tokens.indexOf(tokensOf(use)[0]);
        guesses.push(await post("page/substitutes", { text: use.sentence.text, token }));
      }
      return substitutes(uses, guesses, colourOf);
    });
  }

  // A model may have no gates or no language model. That panel says so, and the others still work.
  async #fillPanel(id, build, signal) {
    const panel = this.#panels.get(id);
    if (panel.isCurrent) return;
    let nodes;
    try {
      nodes = await build();
    } catch (error) {
      if (!(error instanceof Refusal) || !error.isFinal) throw error;
      nodes = [note(error.message)];
    }
    signal.throwIfAborted();
    panel.show(nodes);
  }
}

function vectorsRequest(uses) {
  const sentences = [...new Set(uses.map((use) => use.sentence))];
  const spansIn = (sentence) =>
    uses.filter((use) => use.sentence === sentence).map((use) => [use.start, use.end]);
  return {
    texts: sentences.map((one) => one.text),
    spans: sentences.map(spansIn),
    ...vectorOptions(),
  };
}
