/// <reference lib="dom" />
import type { ElementHandle } from 'puppeteer-core';

// The functions that are given to `evaluate` run in the page. They may use nothing of this file's, and may name no inner
// function, since the bundler wraps those in a helper of its own.

/** With the mouse, as a person does. So it refuses an element that a person could not click. */
export async function click(handle: ElementHandle): Promise<void> {
  const obstacle = await handle.evaluate((element) => {
    if (element.matches(':disabled')) return 'It is disabled.';
    const [box] = element.getClientRects();
    const root = element.getRootNode();
    const top =
      box &&
      (root instanceof ShadowRoot ? root : document).elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (!top || element.contains(top) || top.contains(element) || top.closest('label')?.control === element) return '';
    return `It is covered by <${top.localName}> "${top.textContent.trim().slice(0, 80)}".`;
  });
  if (obstacle) throw new Error(`The element cannot be clicked. ${obstacle}`);
  await handle.click();
}

export async function fill(handle: ElementHandle, text: string): Promise<void> {
  const state = await handle.evaluate((element, value) => {
    if (!(element instanceof HTMLElement) || element.matches(':disabled')) return 'fixed';
    // These have no text to type into.
    if (
      element instanceof HTMLInputElement &&
      /^(date|time|datetime-local|month|week|color|range)$/.test(element.type)
    ) {
      element.value = value;
      for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }));
      return element.value === value ? 'filled' : 'refused';
    }
    if (!element.matches(':read-write')) return 'fixed';
    element.focus();
    if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
    else getSelection()?.selectAllChildren(element);
    return 'selected';
  }, text);
  if (state === 'fixed') throw new Error('That element takes no text: it is no field, or is disabled or read-only.');
  if (state === 'refused') throw new Error(`The field did not take "${text}". A date is written as 2030-12-31.`);
  if (state !== 'selected') return;
  const { keyboard } = handle.frame.page();
  await (text === '' ? keyboard.press('Backspace') : keyboard.sendCharacter(text));
}

export async function select(handle: ElementHandle, wanted: string): Promise<void> {
  const options = await handle.evaluate((element) =>
    element instanceof HTMLSelectElement
      ? Array.from(element.options, ({ value, label }) => ({ value, label }))
      : undefined,
  );
  if (!options) throw new Error('That element is no <select>. Click it, and then click the option.');
  const option = options.find(({ label }) => label === wanted.trim()) ?? options.find(({ value }) => value === wanted);
  if (!option)
    throw new Error(`There is no option "${wanted}". Options: ${options.map(({ label }) => label).join(', ')}.`);
  await handle.select(option.value);
}
