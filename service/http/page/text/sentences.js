// Splits the visitor's text into sentences, up to what the page can show.
export const MAX_SENTENCES = 100;
export const MAX_CHARACTERS = 4000;

const segmenter = new Intl.Segmenter("ko", { granularity: "sentence" });
// Text with no punctuation is cut every 200 characters, at a space if there is one.
const PIECE = /.{1,200}$|.{1,200}\s|.{1,200}/gsu;

function* allSentences(text) {
  for (const [paragraph, line] of text.split("\n").entries()) {
    for (const { segment } of segmenter.segment(line)) {
      for (const [piece] of segment.matchAll(PIECE)) {
        // Half a surrogate pair is not text, and the server would refuse it.
        if (piece.trim()) yield { paragraph, text: piece.replace(/\p{Surrogate}/gu, "\ufffd") };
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
