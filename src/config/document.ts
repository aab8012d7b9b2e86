import { stripComments } from 'jsonc-parser';
import { z } from 'zod';
import { asMeant, MAX_COMPLAINTS } from './as-meant';
import { describeIssue, describeUnknownKey, flattenIssues } from './issues';
import { MAX_NESTING, TOO_DEEP } from './limits';
import { IS_JSON, readYaml, Unreadable } from './yaml';
import { YamlLines, type Path } from './yaml-lines';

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

/** What a person wrote, in a file or as a value of a program. */
export class WrittenDocument {
  private lines: YamlLines | undefined;

  private constructor(
    private readonly read: () => unknown,
    private readonly text?: string,
  ) {}

  /** YAML or JSON. */
  static parse(text: string): WrittenDocument {
    const plain = tidied(text);
    // YAML reads JSON, trailing commas included, but not its comments.
    const yaml = IS_JSON.test(plain) ? stripComments(plain, ' ') : plain;
    return new WrittenDocument(() => readYaml(yaml), yaml);
  }

  static of(value: unknown): WrittenDocument {
    return new WrittenDocument(() => {
      if (isDeeperThan(MAX_NESTING, value)) throw new Unreadable(TOO_DEEP);
      return value;
    });
  }

  /** Values are read as leniently as `asMeant` describes. */
  check<T>(schema: z.ZodType<T>): Checked<T> {
    try {
      const { value, unknownKeys } = asMeant(this.read(), schema);
      const parsed = schema.safeParse(value, { reportInput: true });
      const warnings = unknownKeys.map((path) => ({
        message: describeUnknownKey(path, schema),
        line: this.lineOf(path),
        unknownKey: String(path.at(-1)),
      }));
      if (parsed.success) return { value: parsed.data, complaints: warnings };
      const faults = flattenIssues(parsed.error.issues)
        .slice(0, MAX_COMPLAINTS)
        .map((issue) => ({ message: describeIssue(issue, schema), line: this.lineOf(issue.path) }));
      return { complaints: [...warnings, ...faults] };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      return { complaints: [{ message: error.message, line: error.line }] };
    }
  }

  /** Whether it is a mapping that leaves `key` unset, whatever else is wrong with its values. */
  lacks(key: string): boolean {
    return this.check(z.object({ [key]: z.never().optional() })).value !== undefined;
  }

  /** The line of the key or item at `path`, or of the nearest one around it. */
  lineOf(path: Path): number | undefined {
    return this.text === undefined ? undefined : (this.lines ??= new YamlLines(this.text)).lineOf(path);
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** Removes the debris from saving on Windows, or from copying out of a chat or a web page. Lines keep their numbers. */
function tidied(text: string): string {
  const lines = text.replace(/\r\n?/g, '\n');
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

/** `team.yaml:14: message` */
export function locate(source: string, { message, line }: Complaint): string {
  return `${source}${line === undefined ? '' : `:${line}`}: ${message}`;
}
