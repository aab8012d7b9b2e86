import { loadDocuments } from './yaml';

export type Path = readonly PropertyKey[];

/** The keys of a mapping or the items of a list, in the order of the text, and the line of each. */
interface Entries {
  values: unknown[];
  lines: number[];
}

const COLON = /[ \t]*:/y;

/** Where each key and item of a readable text is. It takes a second reading, so it is made only for a complaint. */
export class YamlLines {
  private readonly root: unknown;
  private readonly entries = new Map<unknown, Entries>();

  constructor(text: string) {
    const open: (Entries & { line: number; isKey: boolean[] })[] = [];
    this.root = loadDocuments(text, (event, state) => {
      if (event === 'open') {
        open.push({ values: [], lines: [], isKey: [], line: state.line + 1 });
        return;
      }
      const closed = open.pop();
      if (!closed) return;
      const value: unknown = state.result;
      if (typeof value === 'object' && value && !this.entries.has(value)) {
        const isEntry = (_: unknown, index: number): boolean => Array.isArray(value) || closed.isKey[index] === true;
        // Copying frees the spare room that an array keeps after it has grown by `push`.
        const [values, lines] = [closed.values.filter(isEntry).slice(), closed.lines.filter(isEntry).slice()];
        this.entries.set(value, { values, lines });
      }
      const parent = open.at(-1);
      if (!parent || value === null) return;
      COLON.lastIndex = state.position;
      parent.values.push(value);
      parent.lines.push(closed.line);
      parent.isKey.push(COLON.test(text));
    }).find((document) => document !== null);
  }

  /** The line of the key or item at `path`, or of the nearest one around it. */
  lineOf(path: Path): number {
    let line = 1;
    let holder = this.root;
    for (const step of path) {
      const entries = this.entries.get(holder);
      if (!entries || typeof holder !== 'object' || !holder) break;
      line = entries.lines[Array.isArray(holder) ? placeOf(holder, step) : entries.values.indexOf(step)] ?? line;
      holder = Reflect.get(holder, step);
    }
    return line;
  }
}

/** The parser does not report an empty item, so an item's place counts only those that are not empty. */
function placeOf(items: unknown[], index: PropertyKey): number {
  if (typeof index !== 'number' || items[index] === null) return -1;
  return items.slice(0, index).filter((item) => item !== null).length;
}
