// The use that the page is showing: {row, start, end, lemma, word}. `word` is the server's
// dictionary word. A token that is none, such as a particle, has its own text as `lemma`.
import { isIdiom } from "../shared/words.js";
import { isAmbiguous } from "./analysis.js";
import { overlap, textAt } from "./spans.js";

export const wordChoice = (row, word) => ({
  row,
  start: word.start,
  end: word.end,
  lemma: word.lemma,
  word,
});

// A token stands for the dictionary word that it overlaps: 차 for 차가, and 쓰다 for 썼.
export function tokenChoice(sentences, row, token) {
  const sentence = sentences[row];
  const misfit = (word) => Math.abs(word.start - token.start) + Math.abs(word.end - token.end);
  const word = best(
    sentence.words.filter((one) => overlap(one, token) && !isIdiom(one)),
    (one) => -misfit(one),
  );
  if (word) return wordChoice(row, word);
  return { row, ...token, lemma: textAt(sentence, token).normalize("NFC"), word: null };
}

// The visitor's choice in the text after an edit, or undefined if it is gone.
export function choiceAfterEdit(choice, before, sentences) {
  const isUnchanged = (sentence) => sentence?.text === before[choice.row].text;
  const row = isUnchanged(sentences[choice.row]) ? choice.row : sentences.findIndex(isUnchanged);
  if (row >= 0 && !choice.word) return { ...choice, row };
  const editedRow = row >= 0 ? row : choice.row;
  const uses =
    sentences[editedRow]?.words.filter((word) => word.lemma === choice.word?.lemma) ?? [];
  const word = best(uses, (one) => -Math.abs(one.start - choice.start));
  return word && wordChoice(editedRow, word);
}

// The word that has the most to show: one in several senses and many sentences, best with hanja.
export function defaultChoice(sentences, preferredLemma) {
  const words = sentences.flatMap(({ words }, row) => words.map((word) => wordChoice(row, word)));
  const ambiguous = words.filter((choice) => isAmbiguous(choice.word));
  const choices =
    [ambiguous, words].find((some) => some.length) ??
    sentences.flatMap(({ tokens }, row) => tokens.map((one) => tokenChoice(sentences, row, one)));

  const merits = new Map();
  for (const lemma of new Set(choices.map((choice) => choice.lemma))) {
    const uses = choices.filter((choice) => choice.lemma === lemma);
    const senses = new Set(uses.map((use) => use.word?.entry).filter(Boolean)).size;
    const shareOfSentences = new Set(uses.map((use) => use.row)).size / sentences.length;
    const hasHanja = uses.some((use) => use.word?.origin);
    merits.set(lemma, senses + 2 * shareOfSentences + 0.5 * hasHanja + /\p{L}/u.test(lemma) * 2);
  }
  return (
    choices.find((choice) => choice.lemma === preferredLemma) ??
    best(choices, (choice) => merits.get(choice.lemma))
  );
}

// The first of the items with the highest score, or undefined if there are none.
function best(items, score) {
  return items.reduce((leader, item) => (score(item) > score(leader) ? item : leader), items[0]);
}
