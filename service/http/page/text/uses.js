// Every use of the chosen word, and the places where its letters stand but it does not.
import { overlap, sameSpan, textAt } from "./spans.js";

export const MAX_USES = 24;

// Returns {uses, total, leftOut}. `uses` is at most MAX_USES of the total, the chosen one included.
export function findUses(sentences, choice) {
  const all = [];
  const leftOut = [];
  sentences.forEach((sentence, row) => {
    const tagged = sentence.words
      .filter((word) => word.lemma === choice.lemma)
      .filter((word, at, words) => at === words.findIndex((one) => sameSpan(one, word)));
    // A particle may be spelt like a noun, as 이 and 은 are.
    const spans = choice.word
      ? tagged
      : tokensSpelt(sentence, choice.lemma).filter((token) => !overlapsAny(tagged, token));
    all.push(
      ...spans.map((span, nth) => ({
        row,
        sentence,
        start: span.start,
        end: span.end,
        word: span.lemma ? span : null,
        name: `${row + 1}${spans.length > 1 ? letters(nth) : ""}`,
        isChosen: row === choice.row && overlap(span, choice),
      })),
    );
    const missed = placesOf(choice.lemma, sentence).filter((match) => !overlapsAny(spans, match));
    leftOut.push(...missed.map((span) => ({ row, sentence, ...span })));
  });

  const uses = all.slice(0, MAX_USES);
  const chosen = all.find((use) => use.isChosen);
  if (chosen && !uses.includes(chosen)) uses[MAX_USES - 1] = chosen;
  return { uses, total: all.length, leftOut };
}

// The tokens that a use's vector is the mean of.
export const tokensOf = (use) => use.sentence.tokens.filter((token) => overlap(token, use));

const overlapsAny = (spans, span) => spans.some((other) => overlap(other, span));

const tokensSpelt = (sentence, spelling) =>
  sentence.tokens.filter((token) => textAt(sentence, token).normalize("NFC") === spelling);

// Wherever a word's letters stand, composed or not.
const placesOf = (lemma, sentence) =>
  [...new Set([lemma, lemma.normalize("NFD")])].flatMap((spelling) =>
    sentence.characters
      .map((_, start) => ({ start, end: start + [...spelling].length }))
      .filter((span) => textAt(sentence, span) === spelling),
  );

// a to z, then aa, ab and so on.
function letters(nth) {
  return (nth < 26 ? "" : letters(Math.floor(nth / 26) - 1)) + String.fromCharCode(97 + (nth % 26));
}
