// Keeps the visitor's text across a reload. It goes when the tab is closed.
const NAME = "koelmo.text";

// A browser may block storage, or have no room. The page then works without it.
export function savedDraft() {
  try {
    return sessionStorage.getItem(NAME);
  } catch {
    return null;
  }
}

export function saveDraft(text) {
  try {
    sessionStorage.removeItem(NAME); // so that a failure leaves no older text behind
    sessionStorage.setItem(NAME, text);
  } catch {}
}
