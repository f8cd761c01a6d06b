// Asks the server for each sentence's dictionary words and tokens.
import { SENSES, call } from "../server/api.js";
import { splitSentences } from "./sentences.js";

export const isAmbiguous = (word) => word.candidates.length > 1;

// Returns {text, isCut, request, sentences: [{text, characters, words, tokens}]}.
export async function analyse(text, signal) {
  const { sentences, isCut } = splitSentences(text);
  if (!sentences.length) return { text, isCut, request: null, sentences };

  const request = { texts: sentences.map((sentence) => sentence.text) };
  const { results } = await call(SENSES, signal, request);
  const tokens = await call("tokenize", signal, { inputs: request.texts });
  sentences.forEach((sentence, row) => {
    sentence.words = results[row].words;
    sentence.tokens = tokenSpans(sentence, tokens[row]);
  });
  return { text, isCut, request, sentences };
}

// `/tokenize` counts UTF-8 bytes.
function tokenSpans(sentence, tokens) {
  const bytes = new TextEncoder().encode(sentence.text);
  const startsCharacter = (byte) => (byte & 0xc0) !== 0x80;
  const codePoints = (offset) => bytes.subarray(0, offset).filter(startsCharacter).length;
  return tokens.map((token) => ({ start: codePoints(token.start), end: codePoints(token.stop) }));
}
