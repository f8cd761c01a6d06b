// Keeps the visitor's texts across a reload. They go when the tab is closed.
// A browser may block storage, or have no room. The page then works without it.
export function saved(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`koelmo.${name}`));
  } catch {
    return null;
  }
}

export function save(name, value) {
  try {
    sessionStorage.removeItem(`koelmo.${name}`); // so that a failure leaves no older value behind
    sessionStorage.setItem(`koelmo.${name}`, JSON.stringify(value));
  } catch {}
}
