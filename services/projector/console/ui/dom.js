// Builds elements. A string always becomes text, so nothing that is stored can become markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] or just the class. `onNAME` is a listener, and `--NAME` a CSS variable.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);

  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value === undefined || value === false) continue;

    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, `${value}`);
    else element.setAttribute(name, value === true ? "" : `${value}`);
  }
  if (tag === "form") element.addEventListener("submit", (event) => event.preventDefault());
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/**
 * @param {Attributes} attributes
 * @param {string[][]} options the value and the label of each
 * @param {string | null} [value]
 */
export function select(attributes, options, value) {
  const option = (/** @type {string[]} */ [own, label]) => h("option", { value: own, selected: own === value }, label);
  return h("select", attributes, ...options.map(option));
}

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  control.ariaLabel = label;
  return h("label", "field", h("span", {}, label), control, hint && h("small", "muted", hint));
}

/**
 * A line of text under its label, as a form's value of this name.
 * @param {string} label
 * @param {string} name
 * @param {Attributes & { hint?: string }} [attributes]
 */
export function textField(label, name, { hint, ...attributes } = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return field(label, h("input", { name, ...plain, ...attributes }), hint);
}

/**
 * @param {string} label
 * @param {string} name under which a form has a value while it is checked
 */
export function checkbox(label, name, checked = false) {
  return h("label", "choice", h("input", { type: "checkbox", name, checked }), label);
}

/**
 * Has Enter submit a text's form, and Shift+Enter begin a line. A phone has no Shift+Enter, so there Enter does that.
 * @param {HTMLTextAreaElement} text
 */
export function submitOnEnter(text) {
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || isTouched()) return;
    event.preventDefault();
    text.form?.requestSubmit();
  });
  return text;
}

export function isTouched() {
  return matchMedia("(pointer: coarse)").matches;
}

/**
 * A listener that ignores the second half of a double click, which may land on what has taken its control's place.
 * @param {() => unknown} act
 */
export function singleClick(act) {
  return (/** @type {MouseEvent} */ click) => click.detail < 2 && act();
}

/**
 * Radio buttons that look like one control.
 * @param {string} name
 * @param {string} label
 * @param {string[][]} options the value and the label of each
 * @param {string} value
 */
export function segments(name, label, options, value) {
  const segment = (/** @type {string[]} */ [own, text]) =>
    h("label", {}, h("input", { type: "radio", name, value: own, checked: own === value }), text);
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label }, ...options.map(segment));
}

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function formValues(form) {
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, `${value}`.trim()]));
}
