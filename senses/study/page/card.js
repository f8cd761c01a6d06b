// The card of a word: its meaning here, and one step away all else that it could mean.
import { element, korean, note, percent } from "./dom.js";
import { hasEquivalent, isIdiom, isUnsure, levelOf, origin } from "./words.js";
import { overlap, shortMeaning } from "./words.js";

const ENTRY_PAGE = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo=";
const SOURCES = { standard: "From 표준국어대사전", glossary: "From the glossary" };
const NONE_SHOWN_FROM = 0.05; // the probability that no entry fits
const PARTS_OF_SPEECH = {
  명사: "noun",
  "의존 명사": "bound noun",
  대명사: "pronoun",
  수사: "numeral",
  동사: "verb",
  형용사: "adjective",
  "보조 동사": "auxiliary verb",
  "보조 형용사": "auxiliary adjective",
  관형사: "determiner",
  부사: "adverb",
  감탄사: "interjection",
  조사: "particle",
  어미: "ending",
  관용구: "idiom",
};

// `words` are all those of its text, and `choose` is called with one that overlaps it.
export function wordCard(word, words, choose) {
  const related = words.filter((other) => other !== word && overlap(other, word));
  const link = (other, at) =>
    element(
      "button",
      { type: "button", "data-key": `related ${at}`, onclick: () => choose(other) },
      element("b", {}, korean(other.lemma)),
      " ",
      shortMeaning(other),
    );
  return [
    element(
      "h2",
      { class: "headword" },
      korean(word.lemma),
      " ",
      origin(word),
      " ",
      word.pronunciation && korean(`[${word.pronunciation}]`, { class: "sound" }),
    ),
    ...(word.entry ? meaning(word) : [noEntry()]),
    otherMeanings(word),
    related.length > 0 && element("div", { class: "related" }, note("Also here"), related.map(link)),
  ].filter(Boolean);
}

const noEntry = () =>
  element("p", { class: "meaning" }, "No entry of the dictionary fits here. It may be a name.");

function meaning(word) {
  const tag = (name, text, attributes) =>
    element("span", attributes, korean(name), " ", element("span", { lang: "en" }, text));
  const confidence = percent(word.gloss_confidence ?? word.confidence);
  return [
    element(
      "p",
      { class: "tags" },
      word.pos && tag(word.pos, PARTS_OF_SPEECH[word.pos]),
      word.level && tag(word.level, levelOf(word), { class: levelOf(word) }),
      isUnsure(word) && element("span", { class: "doubt" }, `Unsure: ${confidence}`),
    ),
    element("div", { class: "meaning" }, definition(word)),
    note(!isUnsure(word) && `${confidence} likely here. `, source(word)),
  ];
}

function definition(sense) {
  const { english, gloss, english_definition } = sense;
  const [headline, detail] = isIdiom(sense)
    ? [english_definition, english && `Literally: ${english}`]
    : [hasEquivalent(sense) && english, english_definition];
  return [
    headline && element("strong", {}, headline),
    gloss && korean(gloss, { class: "gloss" }),
    detail && element("span", { class: "note" }, detail),
  ];
}

function source({ entry }) {
  if (!/^\d+$/.test(entry)) return SOURCES[entry.split(":")[0]];
  const attributes = { href: ENTRY_PAGE + entry, target: "_blank", rel: "noreferrer" };
  return element("a", { ...attributes, "data-key": entry }, "Dictionary page");
}

function otherMeanings(word) {
  const senses = word.candidates.flatMap((candidate) =>
    candidate.glosses.map((gloss, at) => ({
      ...candidate,
      ...gloss,
      // A table of the first format scores entries, and not definitions.
      probability: gloss.probability ?? (at ? 0 : candidate.probability),
      isBestOfEntry: at === 0,
    })),
  );
  const others = senses.slice(word.entry ? 1 : 0);
  // The reading page gives `fit`, as its own probabilities are too rounded to add up.
  const rest = 1 - (word.fit ?? word.candidates.reduce((sum, one) => sum + one.probability, 0));
  if (word.entry && rest >= NONE_SHOWN_FROM) others.push({ probability: rest });
  // Among the unlikely ones, each other entry comes before the finer senses.
  const rank = (sense) => Math.round(100 * sense.probability) + (sense.isBestOfEntry ? 0.5 : 0);
  others.sort((a, b) => rank(b) - rank(a));
  const none = isIdiom(word) ? "The words are meant literally." : "A name, or an unlisted sense.";
  const item = (sense) =>
    element(
      "li",
      {},
      element("span", { class: "probability" }, percent(sense.probability)),
      element(
        "div",
        { class: "meaning" },
        origin(sense),
        sense.entry ? definition(sense) : none,
      ),
    );
  return (
    others.length > 0 &&
    element(
      "details",
      { open: isUnsure(word) && "" },
      element("summary", { "data-key": "others" }, `Other meanings (${others.length})`),
      element("ol", { class: "candidates" }, others.map(item)),
    )
  );
}

// On a narrow screen the card is a sheet over the foot of the page, which must not hide its word.
export function openSheet(sheet, button) {
  sheet.classList.add("open");
  sheet.scrollTop = 0;
  if (!button || getComputedStyle(sheet).position !== "fixed") return;
  const hidden = button.getBoundingClientRect().bottom + 16 - sheet.getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, hidden);
}

// `chosenButton` gives the word to which the focus goes back.
export function closesSheet(sheet, closeButton, chosenButton) {
  closeButton.onclick = () => {
    if (sheet.contains(document.activeElement)) chosenButton()?.focus({ preventScroll: true });
    sheet.classList.remove("open");
  };
  addEventListener("keydown", ({ key }) => key === "Escape" && closeButton.click());
}
