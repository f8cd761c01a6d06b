// Splits the visitor's text into sentences, up to what the page can show.
export const MAX_SENTENCES = 100;
export const MAX_CHARACTERS = 4000;

// After a stop and the quotes that it closes. As for the tagger, the dots in "1." and dates are none.
const END = /(?<=(?:[^\d.][.]+|[!?。])["'”’)\]」』]*\s+)(?=\S)/u;
// Text with no punctuation is cut every 200 characters, at a space if there is one.
const PIECE = /.{1,200}$|.{1,200}\s|.{1,200}/gsu;

function* allSentences(text) {
  for (const line of text.split("\n")) {
    for (const sentence of line.slice(0, 2 * MAX_CHARACTERS + 2).split(END)) {
      for (const [piece] of sentence.matchAll(PIECE)) {
        // Half a surrogate pair is not text, and the server would refuse it.
        if (piece.trim()) yield { text: piece.replace(/\p{Surrogate}/gu, "\ufffd") };
      }
    }
  }
}

export function splitSentences(text) {
  const sentences = [];
  let size = 0;
  for (const sentence of allSentences(text)) {
    const characters = [...sentence.text];
    size += characters.length;
    if (sentences.length === MAX_SENTENCES || size > MAX_CHARACTERS)
      return { sentences, isCut: true };
    sentences.push({ ...sentence, characters });
  }
  return { sentences, isCut: false };
}
