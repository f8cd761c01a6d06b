// How a sense is coloured, the same in every view.
const COLOURS = 5;

// The chosen word's senses get their colours in the order in which the text first uses them.
// Returns a function from a word or a candidate to its CSS class.
export function senseColours(sentences, lemma) {
  const words = sentences.flatMap(({ words }) => words).filter((word) => word.lemma === lemma);
  const entries = [...new Set(words.map((word) => word.entry).filter(Boolean))];
  return (sense) => {
    const at = entries.indexOf(sense?.entry);
    return at < 0 ? "sense-none" : `sense-${at % COLOURS}`;
  };
}
