// Asks the server for each sentence's dictionary words and tokens.
import { SENSES, call } from "../server/api.js";
import { splitSentences } from "./sentences.js";

export const isAmbiguous = (word) => word.candidates.length > 1;

// Returns {text, isCut, request, sentences: [{text, characters, words, tokens}]}.
export async function analyse(text, signal) {
  const { sentences, isCut } = splitSentences(text);
  if (!sentences.length) return { text, isCut, request: null, sentences };

  // Senses are named for whole paragraphs, since nearby sentences are evidence too.
  const paragraphs = [...new Set(sentences.map((sentence) => sentence.paragraph))].map((number) =>
    sentences.filter((sentence) => sentence.paragraph === number),
  );
  const request = { texts: paragraphs.map((some) => some.map((one) => one.text).join("")) };
  const { results } = await call(SENSES, signal, request);
  const tokens = await call("tokenize", signal, { inputs: sentences.map((one) => one.text) });

  paragraphs.forEach((some, index) => shareOutWords(some, results[index].words));
  sentences.forEach((sentence, row) => (sentence.tokens = tokenSpans(sentence, tokens[row])));
  return { text, isCut, request, sentences };
}

function shareOutWords(sentences, words) {
  let offset = 0;
  for (const sentence of sentences) {
    sentence.words = words
      .map((word) => ({ ...word, start: word.start - offset, end: word.end - offset }))
      .filter((word) => word.start >= 0 && word.end <= sentence.characters.length);
    offset += sentence.characters.length;
  }
}

// `/tokenize` counts UTF-8 bytes.
function tokenSpans(sentence, tokens) {
  const bytes = new TextEncoder().encode(sentence.text);
  const startsCharacter = (byte) => (byte & 0xc0) !== 0x80;
  const codePoints = (offset) => bytes.subarray(0, offset).filter(startsCharacter).length;
  return tokens.map((token) => ({ start: codePoints(token.start), end: codePoints(token.stop) }));
}
