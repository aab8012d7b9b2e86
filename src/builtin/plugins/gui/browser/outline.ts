import type { ElementHandle, Page, SerializedAXNode } from 'puppeteer-core';
import { oneLine } from '../../../../system/excerpt';

const STATES = ['checked', 'pressed', 'selected', 'expanded', 'disabled', 'required', 'readonly', 'focused'] as const;
const UNLISTED_ROLES = ['RootWebArea', 'InlineTextBox', 'LineBreak', 'ListMarker', 'MenuListPopup'];
const MOST_REMEMBERED = 20_000;

/**
 * A page as a screen reader has it, frames and shadow roots included, with a number for each element. An element keeps
 * its number and none is used twice, so a number from an older list never means something else.
 */
export class Outline {
  private readonly numbers = new Map<string, number>();
  private nodes = new Map<number, SerializedAXNode>();
  private next = 1;

  async of(page: Page): Promise<string> {
    const root = await page.accessibility.snapshot({ includeIframes: true });
    if (this.numbers.size > MOST_REMEMBERED) this.numbers.clear();
    this.nodes = new Map();
    return (root ? this.linesOf(root, '') : []).join('\n') || 'The page is empty.';
  }

  /** By its number, or by a CSS selector. */
  async find(page: Page, element: string): Promise<ElementHandle> {
    const number = /^\[?(\d+)\]?$/.exec(element.trim())?.[1];
    const handle = await (number === undefined ? page.$(element) : this.handleOf(Number(number), page));
    if (handle) return handle;
    throw new Error(`The element ${element} is not on this page. browser_elements lists those that are.`);
  }

  private async handleOf(number: number, page: Page): Promise<ElementHandle | null> {
    // Listed again, since the element may have gone, or the tab may be another.
    await this.of(page);
    return (await this.nodes.get(number)?.elementHandle()) ?? null;
  }

  private linesOf(node: SerializedAXNode, parentName: string): string[] {
    const { role, name = '', value, url, children = [] } = node;
    const inner = (): string[] => children.flatMap((child) => this.linesOf(child, name));
    if (UNLISTED_ROLES.includes(role)) return children.flatMap((child) => this.linesOf(child, ''));
    if (role === 'StaticText' && (name.trim() === '' || name === parentName)) return [];
    const words = [
      `[${this.numberOf(node)}]`,
      role === 'StaticText' ? 'text' : role,
      name && JSON.stringify(oneLine(name, 300)),
      value !== undefined && value !== '' && `value=${JSON.stringify(oneLine(String(value), 300))}`,
      role === 'link' && url && oneLine(url, 200),
      ...STATES.filter((state) => node[state]),
    ];
    return [words.filter(Boolean).join(' '), ...inner().map((line) => `  ${line}`)];
  }

  private numberOf(node: SerializedAXNode): number {
    // Puppeteer 24 sets both, and leaves them out of its types.
    const key =
      'loaderId' in node && 'backendNodeId' in node ? JSON.stringify([node.loaderId, node.backendNodeId]) : '';
    const number = (key ? this.numbers.get(key) : undefined) ?? this.next++;
    this.numbers.set(key, number);
    this.nodes.set(number, node);
    return number;
  }
}
