// A span is {start, end}. The server counts code points and JavaScript's strings count UTF-16
// units, so a sentence is only ever sliced as an array of its characters.
export { overlap } from "../shared/words.js";
export const sameSpan = (a, b) => a.start === b.start && a.end === b.end;
export const textAt = (sentence, { start, end }) => sentence.characters.slice(start, end).join("");

// The whole space-separated word around a span.
export function wordAround(sentence, { start, end }) {
  const isInWord = (at) => /\S/u.test(sentence.characters[at] ?? "");
  while (isInWord(start - 1)) start--;
  while (isInWord(end)) end++;
  return textAt(sentence, { start, end });
}
