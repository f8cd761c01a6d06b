// Asks for the API key. The key is kept in memory only.
import { byId, say } from "../shared/dom.js";
import { hasKey, useKey } from "./api.js";

const form = byId("key-form");

export function onKeyGiven(listener) {
  form.onsubmit = (event) => {
    event.preventDefault();
    useKey(byId("key").value);
    say("key-problem", "");
    listener();
  };
}

export function askForKey() {
  form.hidden = false;
  say("key-problem", hasKey() ? "That key was refused." : "Enter it to continue.");
  // Someone who is typing elsewhere keeps the focus, or their text would land in this field.
  if (document.activeElement === document.body || form.contains(document.activeElement)) {
    byId("key").focus();
    byId("key").select();
  }
}

export function closeKeyForm() {
  if (form.contains(document.activeElement)) byId("texts").focus();
  form.hidden = true;
}
