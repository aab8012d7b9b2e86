import { stripComments } from 'jsonc-parser';
import { Document, isMap, isNode, isScalar, LineCounter, visit } from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../system/errors';
import { parseBounded, TOO_DEEP, Unreadable } from './bounded-yaml';
import { glanceAtText, glanceAtValue } from './glance';
import { describeIssue, flattenIssues } from './issues';

type Path = readonly PropertyKey[];

/** Finding the line of each costs a pass over its neighbours. */
const MAX_COMPLAINTS = 200;
const FOLDER_KEYS = new Set<unknown>(['cwd', 'workdir']);

export interface Complaint {
  message: string;
  /** From 1. Absent for a value that came from no file. */
  line?: number;
  /** This key was dropped, and the rest is still in `value`. */
  unknownKey?: string;
}

export interface Checked<T> {
  /** Absent when there is a complaint other than an unknown key. */
  value?: T;
  complaints: Complaint[];
}

interface Reading {
  document: Document;
  lines?: LineCounter;
  unreadable?: Unreadable;
}

/** What a person wrote, which remembers its lines and how each value was spelled. */
export class WrittenDocument {
  private spelled: unknown;
  private read: Reading | undefined;

  private constructor(
    private readonly glance: () => unknown,
    private readonly readFully: () => Reading,
  ) {}

  /** YAML or JSON. */
  static parse(text: string): WrittenDocument {
    const plain = tidied(text);
    // YAML reads JSON, trailing commas included, but not its comments.
    const yaml = /^\s*(\{\s*["/}]|\/[/*])/.test(plain) ? stripComments(plain, ' ') : plain;
    return new WrittenDocument(
      () => glanceAtText(yaml),
      () => readText(yaml),
    );
  }

  static of(value: unknown): WrittenDocument {
    return new WrittenDocument(
      () => glanceAtValue(value),
      () => readValue(value),
    );
  }

  private get reading(): Reading {
    return (this.read ??= this.readFully());
  }

  /**
   * A number where text belongs keeps its spelling (`3.10`), one value stands for a list, a number or a truth value may
   * be quoted, and an empty key is unset.
   */
  check<T>(schema: z.ZodType<T>): Checked<T> {
    const glanced = this.glance();
    const accepted = glanced === undefined ? undefined : schema.safeParse(glanced);
    if (accepted?.success) return { value: accepted.data, complaints: [] };

    const { document, unreadable } = this.reading;
    if (unreadable) {
      const { message, offset } = unreadable;
      return { complaints: [{ message, line: offset === undefined ? undefined : this.lineAt(offset) }] };
    }
    let root: { value: unknown };
    try {
      root = { value: document.toJS() ?? {} };
    } catch (error) {
      return { complaints: [{ message: `${messageOf(error)}.` }] };
    }

    const complaints: Complaint[] = [];
    for (;;) {
      const parsed = schema.safeParse(root.value, { reportInput: true });
      if (parsed.success) return { value: parsed.data, complaints };
      const issues = flattenIssues(parsed.error.issues);
      const left = issues.filter((issue) => !this.mend(root, issue, schema, complaints));
      if (left.length < issues.length) continue;
      const faults = left
        .slice(0, MAX_COMPLAINTS)
        .map((issue) => ({ message: describeIssue(issue, schema), line: this.lineOf(issue.path) }));
      return { complaints: [...complaints, ...faults] };
    }
  }

  /** The line of the key or item at `path`, or of the nearest one around it. */
  lineOf(path: Path): number | undefined {
    if (path.length === 0) return this.lineAt(0);
    const { document } = this.reading;
    const parent = document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : document.getIn(path, true);
    return isNode(node) && node.range ? this.lineAt(node.range[0]) : this.lineOf(path.slice(0, -1));
  }

  private mend(root: object, issue: z.core.$ZodIssue, schema: z.ZodType, complaints: Complaint[]): boolean {
    const path = ['value', ...issue.path];
    const { input } = issue;
    if (issue.code === 'unrecognized_keys') {
      for (const key of issue.keys) {
        replaceAt(root, [...path, key], undefined);
        if (complaints.length >= MAX_COMPLAINTS) continue;
        const message = describeIssue({ ...issue, keys: [key] }, schema);
        complaints.push({ message, line: this.lineOf([...issue.path, key]), unknownKey: key });
      }
      return true;
    }
    const key = path.at(-1);
    if (input === null) {
      // To YAML a bare `~` is nothing, but as a folder or among arguments it is what it looks like.
      const isTilde =
        (typeof key === 'number' || FOLDER_KEYS.has(key)) && valueAt(this.spellings(), issue.path) === '~';
      return isTilde ? replaceAt(root, path, '~') : typeof key === 'string' && replaceAt(root, path, undefined);
    }
    if (issue.code !== 'invalid_type') return false;
    if (typeof input !== 'string' && typeof input !== 'number' && typeof input !== 'boolean') return false;
    const spelled = typeof input === 'string' ? input : valueAt(this.spellings(), issue.path);
    const written = typeof spelled === 'string' ? spelled : String(input);
    if (issue.expected === 'string') return replaceAt(root, path, written);
    if (issue.expected === 'array') return typeof key === 'string' && replaceAt(root, path, [written]);
    const meant = typeof input === 'string' ? unquoted(input) : undefined;
    return typeof meant === issue.expected && replaceAt(root, path, meant);
  }

  /** The same data, with every number and truth value as the text that it was written as. */
  private spellings(): unknown {
    if (this.spelled === undefined) {
      const copy = this.reading.document.clone();
      visit(copy, {
        Scalar(key, scalar) {
          if (key !== 'key' && scalar.source) scalar.value = scalar.source;
        },
      });
      this.spelled = copy.toJS();
    }
    return this.spelled;
  }

  private lineAt(offset: number): number | undefined {
    return this.reading.lines?.linePos(offset).line;
  }
}

function readText(text: string): Reading {
  const lines = new LineCounter();
  try {
    return { document: parseBounded(text, lines), lines };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { document: new Document(), lines, unreadable: error };
  }
}

function readValue(value: unknown): Reading {
  try {
    return { document: new Document(value, { aliasDuplicateObjects: false }) };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { document: new Document(), unreadable: new Unreadable(TOO_DEEP) };
  }
}

/** Without what comes along when text is saved on Windows, or copied from a chat or a web page. Lines keep their numbers. */
function tidied(text: string): string {
  const lines = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const unfenced = /^\s*```/.test(lines)
    ? lines
        .trimEnd()
        .replace(/```\w*/, '')
        .replace(/\n```$/, '')
    : lines;
  if (!unfenced.includes('\u00a0')) return unfenced;
  // No-break spaces, where they indent or follow a key.
  return unfenced.replace(/^[ \u00a0-]*(?:"?[\w.$-]{1,99}"?:[ \u00a0]+)?/gm, (start) =>
    start.replaceAll('\u00a0', ' '),
  );
}

function unquoted(text: string): number | boolean | undefined {
  if (/^(?:true|yes|on)$/i.test(text)) return true;
  if (/^(?:false|no|off)$/i.test(text)) return false;
  return /^-?\d+(?:_\d{3})*(?:\.\d+)?$/.test(text) ? Number(text.replaceAll('_', '')) : undefined;
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(
    (holder, key): unknown => (typeof holder === 'object' && holder ? Reflect.get(holder, key) : undefined),
    root,
  );
}

/** `undefined` deletes. Returns whether the place exists. */
function replaceAt(holder: unknown, [key, ...rest]: Path, value: unknown): boolean {
  if (key === undefined || typeof holder !== 'object' || holder === null || !Object.hasOwn(holder, key)) return false;
  if (rest.length > 0) return replaceAt(Reflect.get(holder, key), rest, value);
  return value === undefined ? Reflect.deleteProperty(holder, key) : Reflect.set(holder, key, value);
}

/** `team.yaml:14: message` */
export function locate(source: string, { message, line }: Complaint): string {
  return `${source}${line === undefined ? '' : `:${line}`}: ${message}`;
}
