// Every use of the chosen word, and the places where its letters stand but it does not.
import { cachedCall } from "../server/api.js";
import { overlap, sameSpan, textAt } from "./spans.js";

export const MAX_USES = 24;

const VISIBLE = /[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u;

const asSpan = ([start, end]) => ({ start, end });

// Returns {uses, total, leftOut}. `uses` is at most MAX_USES of the total, the chosen one included.
export async function findUses(sentences, choice, signal) {
  const body = { word: choice.lemma, texts: sentences.map((sentence) => sentence.text) };
  const found = VISIBLE.test(choice.lemma)
    ? await cachedCall("page/find", signal, body)
    : sentences.map(() => ({ uses: [], matches: [] }));
  // A particle may be spelt like a noun, as 이 and 은 are. The finder then finds only the noun.
  const isOtherWord =
    !choice.word && !found[choice.row].uses.some((use) => overlap(asSpan(use), choice));

  const all = [];
  const leftOut = [];
  sentences.forEach((sentence, row) => {
    const foundHere = found[row].uses.map(asSpan);
    const spans = isOtherWord
      ? tokensSpelt(sentence, choice.lemma).filter((token) => !overlapsAny(foundHere, token))
      : withTaggedWords(sentence, choice.lemma, foundHere);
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
    const missed = found[row].matches.map(asSpan).filter((match) => !overlapsAny(spans, match));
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

// A word that the page has marked is always a use, and it brings its sense along.
function withTaggedWords(sentence, lemma, found) {
  const tagged = sentence.words.filter((word) => word.lemma === lemma);
  const distinct = tagged.filter(
    (word, at) => at === tagged.findIndex((one) => sameSpan(one, word)),
  );
  const untagged = found.filter((span) => !overlapsAny(tagged, span));
  return [...distinct, ...untagged].sort((a, b) => a.start - b.start);
}

// a to z, then aa, ab and so on.
function letters(nth) {
  return (nth < 26 ? "" : letters(Math.floor(nth / 26) - 1)) + String.fromCharCode(97 + (nth % 26));
}
