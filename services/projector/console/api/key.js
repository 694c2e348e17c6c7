// The API key: where it comes from, where it is kept, and how it is dropped.

const NAME = "turnlog-key";

let changed = () => {};
/** Why the last key was dropped, if it was not by choice. */
let refusal = "";

export function currentKey() {
  return sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME) ?? "";
}

export function lastRefusal() {
  return refusal;
}

/** Takes the key from a link that ends in `#key=KEY`, and leaves it in neither the address nor the tab's history. */
export function takeKeyFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key === null) return;

  history.replaceState(null, "", "#/");
  keep(key, localStorage);
}

/**
 * @param {string} key
 * @param {boolean} isLasting whether it outlives the tab
 */
export function signIn(key, isLasting) {
  keep(key, isLasting ? localStorage : sessionStorage);
  changed();
}

/** @param {string} [reason] for the sign-in form to show */
export function signOut(reason = "") {
  forget();
  refusal = reason;
  changed();
}

/** @param {() => void} listener also called when another tab signs in or out */
export function onKeyChange(listener) {
  changed = listener;
  addEventListener("storage", (event) => event.key === NAME && listener());
}

/**
 * @param {string} key
 * @param {Storage} storage
 */
function keep(key, storage) {
  forget();
  storage.setItem(NAME, key);
}

function forget() {
  sessionStorage.clear();
  localStorage.removeItem(NAME);
}
