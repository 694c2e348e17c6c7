// What has been typed and not yet sent. It outlives a reload, and only the account that typed it gets it back.

import { accountName } from "../api/account.js";

/**
 * @param {string} name
 * @returns {any}
 */
export function readDraft(name) {
  return JSON.parse(sessionStorage.getItem(`draft ${accountName()} ${name}`) ?? "null") ?? undefined;
}

/**
 * @param {string} name
 * @param {unknown} [value] with none, the draft is dropped
 */
export function keepDraft(name, value) {
  const key = `draft ${accountName()} ${name}`;
  sessionStorage.removeItem(key);
  try {
    if (value) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full. The text is still in its field, and can be sent.
  }
}

/**
 * Gives a field its draft back, and keeps that current.
 * @template {HTMLInputElement | HTMLTextAreaElement} Field
 * @param {Field} field
 * @param {string} name
 */
export function drafted(field, name) {
  field.value = readDraft(name) ?? "";
  field.addEventListener("input", () => keepDraft(name, field.value));
  return field;
}
