import type { ElementHandle } from 'puppeteer-core';
import { z } from 'zod';
import { headAndTail, oneLine } from '../../../../system/excerpt';
import type { Tool } from '../../../tool';
import { webUrl } from '../../web/addresses';
import { convert } from '../../web/convert';
import { partOf } from '../../web/part';
import { action } from '../action';
import { OUTLINE_LENGTH, type Stage, type Step } from '../stage';
import { click, fill, select } from './elements';

const TEXT_LENGTH = 30_000;
const CONVERT_SECONDS = 30;

const element = z.string().describe('Its number in the list of elements, or a CSS selector.');
const offset = z.object({ offset: z.int().min(0).optional().describe('To read on: the character to start at.') });

export function navigationTools(stage: Stage): Tool[] {
  const moves = { leaves: true, lists: true };
  return [
    action(stage, {
      ...moves,
      name: 'navigate',
      description: 'Open an http or https address in the browser.',
      parameters: z.object({ content: z.string().describe('The address.') }),
      title: ({ content }) => `Open ${oneLine(content, 200)}`,
      run: ({ content }, { navigate }) => navigate(webUrl(content)),
    }),
    action(stage, {
      ...moves,
      name: 'navigate_back',
      description: 'Go back one page.',
      parameters: z.object({}),
      title: () => 'Go back',
      run: async (_input, { tabs }) => (await tabs()).back(),
    }),
    action(stage, {
      ...moves,
      name: 'browser_tab',
      description: 'Open an empty tab, or switch to or close one. Results list the tabs while there are several.',
      parameters: z.object({ action: z.enum(['open', 'switch', 'close']), tab: z.int().min(1).optional() }),
      title: (input) => ({ open: 'Open a tab', switch: 'Switch to another tab', close: 'Close a tab' })[input.action],
      async run({ action: verb, tab }, step) {
        if (verb === 'open') return (await step.tabs()).open();
        if (tab === undefined) throw new Error('Give the number of the "tab".');
        return (await step.tabs())[verb === 'switch' ? 'switchTo' : 'close'](tab);
      },
    }),
    action(stage, {
      reads: true,
      name: 'browser_read',
      description: 'Read the whole current page as Markdown, with its links.',
      parameters: offset,
      title: () => 'Read the page',
      async run(input, { tabs, signal }) {
        const page = await (await tabs()).page();
        const html = { url: page.url(), type: 'text/html', charset: 'utf-8', bytes: Buffer.from(await page.content()) };
        return partOf(
          await convert({ ...html, whole: true }, CONVERT_SECONDS, signal),
          input.offset ?? 0,
          TEXT_LENGTH,
          'browser_read',
        );
      },
    }),
  ];
}

export function elementTools(stage: Stage): Tool[] {
  const valued = (meaning: string) => z.object({ element, value: z.string().describe(meaning) });
  return [
    action(stage, {
      reads: true,
      name: 'browser_elements',
      description: "List the page's elements, each with its number.",
      parameters: offset,
      title: () => "List the page's elements",
      async run(input, step) {
        const tabs = await step.tabs();
        return partOf(await tabs.outline.of(await tabs.page()), input.offset ?? 0, OUTLINE_LENGTH, 'browser_elements');
      },
    }),
    action(stage, {
      lists: true,
      name: 'browser_click',
      description: 'Click an element.',
      parameters: z.object({ element }),
      title: (input) => `Click the element ${input.element}`,
      run: (input, step) => onElement(input.element, step, click),
    }),
    action(stage, {
      lists: true,
      name: 'browser_fill',
      description: 'Replace the text of a field.',
      parameters: valued('The new text.'),
      title: (input) => `Fill the element ${input.element}`,
      run: (input, step) => onElement(input.element, step, (handle) => fill(handle, input.value)),
    }),
    action(stage, {
      lists: true,
      name: 'browser_select',
      description: 'Choose an option of a <select>.',
      parameters: valued("The option's text or value."),
      title: (input) => `Choose "${oneLine(input.value, 80)}"`,
      run: (input, step) => onElement(input.element, step, (handle) => select(handle, input.value)),
    }),
    action(stage, {
      lists: true,
      name: 'browser_evaluate',
      description: 'Run JavaScript in the page. Gives the value of its last expression as JSON, and awaits a promise.',
      parameters: z.object({ script: z.string() }),
      title: () => 'Run a script in the page',
      async run({ script }, { tabs }) {
        const value = await (await (await tabs()).page()).evaluate(script);
        return `Value: ${value === undefined ? 'undefined' : headAndTail(JSON.stringify(value), TEXT_LENGTH)}`;
      },
    }),
  ];
}

async function onElement(written: string, step: Step, act: (handle: ElementHandle) => Promise<void>): Promise<void> {
  const tabs = await step.tabs();
  const handle = await tabs.outline.find(await tabs.page(), written);
  if (!(await handle.isVisible())) throw new Error(`The element ${written} is hidden.`);
  if (!(await handle.isIntersectingViewport({ threshold: 1 }))) await handle.scrollIntoView();
  await step.mark(await handle.clickablePoint());
  step.signal.throwIfAborted();
  await act(handle);
}
