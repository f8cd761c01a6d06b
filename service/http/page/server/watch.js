// Notices when the server stops and when it is back, even while the visitor does nothing.
import { call } from "./api.js";

const CHECK_EVERY_MS = 2000;
const PATIENCE_MS = 15000;

// Returns a function with which a failed request reports that the server is unavailable.
export function watchServer({ onLost, onBack }) {
  let isLost = false;

  function lose() {
    isLost = true;
    onLost();
  }

  async function check() {
    if (!document.hidden) {
      try {
        await call("health", AbortSignal.timeout(PATIENCE_MS));
        if (isLost) {
          isLost = false;
          onBack();
        }
      } catch {
        lose();
      }
    }
    setTimeout(check, CHECK_EVERY_MS);
  }

  setTimeout(check, CHECK_EVERY_MS);
  return lose;
}
