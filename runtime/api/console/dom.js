// Building the page. A string only ever becomes a text node.

import { visible } from "./format.js";

const TOAST_MS = 6000;

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return element;
}

/**
 * Leaves unchanged text alone, so that a selection lasts and a screen reader stays quiet.
 * @param {Element} element @param {string} text @param {string} [className]
 */
export function write(element, text, className) {
  if (element.textContent !== visible(text)) element.textContent = visible(text);
  if (className !== undefined) element.className = className;
}

/** Likewise: replaces only the children that differ. @param {Element} parent @param {Element[]} children */
export function update(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/**
 * Gives `parent` one child for each record. A record keeps its child, and so its focus.
 * @template {{id: string}} T
 * @param {Element} parent @param {T[]} records
 * @param {(record: T) => HTMLElement} create @param {(child: Element, record: T) => void} fill
 */
export function reconcile(parent, records, create, fill) {
  const wanted = new Set(records.map((record) => record.id));
  const kept = new Map([...parent.children].map((child) => [child.getAttribute("data-id"), child]));

  for (const [id, child] of kept) if (!wanted.has(id ?? "")) child.remove();
  records.forEach((record, i) => {
    const child = kept.get(record.id) ?? create(record);
    child.setAttribute("data-id", record.id);
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
    fill(child, record);
  });
}

/** A bar for the eye; the figures stand beside it. @param {number} used @param {number} most */
export function meter(used, most) {
  const share = Math.min(used / most, 1);
  const bar = make("span", "");
  bar.style.width = `${Math.ceil(share * 100)}%`;
  return make("span", share >= 0.9 ? "meter high" : "meter", bar);
}

/** @param {string} id @param {string} text */
export function sessionLink(id, text) {
  const link = make("a", "", text);
  link.href = `#${new URLSearchParams({ session: id })}`;
  return link;
}

/** Shows the `commands` in a message as code. @param {Element} element @param {string} text */
export function writeMessage(element, text) {
  update(element, text.split("`").map((part, i) => make(i % 2 ? "code" : "span", "", part)));
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  write(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => write(byId("toast"), ""), TOAST_MS);
}
