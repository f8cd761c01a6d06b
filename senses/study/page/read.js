// The reading page. Its text is plain HTML, and a section gets its buttons only when it comes near
// the screen, so that a novel opens at once. `reading_page.py` joins these modules into one script.
import { buttonsOf, moveByArrowKeys } from "./arrow-keys.js";
import { closesSheet, openSheet, wordCard } from "./card.js";
import { byId } from "./dom.js";
import { isIdiom, levelOf, markedText, outermost, wordList } from "./words.js";

const packed = JSON.parse(byId("words").textContent);
const [text, card, tools] = ["text", "card", "tools"].map(byId);
const passages = [...text.querySelectorAll("p")];
const usesOf = new Map(passages.map((passage, at) => [passage, packed.uses[at]]));
const unmarked = new Set(passages);
let chosen = null;

function senseOf(entry, number) {
  const { glosses, ...about } = packed.entries[entry];
  const [gloss, english, english_definition] = glosses[number];
  return { ...about, entry, number, gloss, english, english_definition };
}

// A score is [place in `ids`, definition's number, percent]. The best comes first, and none is 0.
function candidatesOf(ids, scores) {
  const places = new Set([...scores.map(([place]) => place), ...ids.keys()]);
  return [...places].map((place) => {
    const own = new Map(scores.filter(([at]) => at === place).map(([, ...score]) => score));
    const every = Object.keys(packed.entries[ids[place]].glosses).map(Number);
    const glosses = [...new Set([...own.keys(), ...every])].map((number) => ({
      ...senseOf(ids[place], number),
      probability: (own.get(number) ?? 0) / 100,
    }));
    return { ...glosses[0], glosses };
  });
}

const wordsOf = (passage) =>
  usesOf.get(passage).map(([start, end, number, hasEntry, fit, ...scores]) => {
    const [lemma, ...ids] = packed.lemmas[number];
    const [[place, gloss, percent]] = scores;
    return {
      ...{ start, end, lemma, fit: fit / 100, gloss_confidence: percent / 100 },
      ...(hasEntry && senseOf(ids[place], gloss)),
      get candidates() {
        return candidatesOf(ids, scores);
      },
    };
  });

function mark(passage) {
  if (!unmarked.delete(passage)) return passage;
  const words = wordsOf(passage);
  const choose = (word, button) => {
    chosen?.setAttribute("aria-pressed", "false");
    (chosen = button).setAttribute("aria-pressed", "true");
    const chooseRelated = (other) => {
      choose(other, button);
      byId("meaning").querySelector("button").focus();
    };
    byId("meaning").replaceChildren(...wordCard(word, words, chooseRelated));
    openSheet(card, button);
  };
  passage.replaceChildren(...markedText([...passage.textContent], words, choose));
  return passage;
}

// Each definition is listed once, under its first use. With no level chosen, all are listed.
function listWords(isWanted) {
  text.querySelectorAll(".word-list").forEach((list) => list.remove());
  if (!isWanted) return;
  const levels = new FormData(tools).getAll("level");
  const seen = new Set();
  const isListed = (word) => {
    const key = `${word.entry} ${word.number}`;
    const hasLevel = !levels.length || levels.includes(levelOf(word)) || isIdiom(word);
    return word.entry && hasLevel && !seen.has(key) && seen.add(key);
  };
  for (const passage of passages) {
    const list = wordList(outermost(wordsOf(passage)).filter(isListed));
    if (list) passage.after(list);
  }
}

function applyTools() {
  text.dataset.levels = new FormData(tools).getAll("level").join(" ");
  listWords(tools.elements.notes.checked);
}

const markAll = (section) => section.querySelectorAll("p").forEach(mark);
const nearby = new IntersectionObserver(
  (changes) => changes.forEach(({ isIntersecting, target }) => isIntersecting && markAll(target)),
  { rootMargin: "200% 0px" },
);
[...text.children].forEach((section) => nearby.observe(section));
markAll(text.firstElementChild);

moveByArrowKeys(text, passages, (passage) => buttonsOf(mark(passage)));
// An open card follows the keyboard.
text.addEventListener("keydown", ({ key, target }) => {
  const hasMoved = document.activeElement !== target && key !== "Tab";
  if (hasMoved && card.matches(".open")) document.activeElement.click();
});
closesSheet(card, byId("close"), () => chosen);
tools.onchange = onafterprint = applyTools;
onbeforeprint = () => {
  passages.forEach(mark);
  listWords(true);
};
