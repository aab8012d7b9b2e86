// An agent that refreshes its token may make the old one useless, so the new one has to reach the user's own file. That file
// can also hold settings, so nothing else is taken from the copy. Each step is synchronous, which keeps the copies of
// several agents from interleaving.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PRIVATE_FILE } from '../../../store/layout';
import { codeOf } from '../../../system/errors';
import { isRecord, parseJson } from '../../../system/json';
import { realPath } from '../../../system/paths';

const CHECK_MS = 500;
const MAX_BYTES = 2 ** 20;
/** What opening gives where there is nothing, a link, a socket, or a file that the agent has made unreadable. */
const NO_FILE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO', 'EACCES'];

/** The keys that lead to one value in a JSON file. */
type Field = string[];

/** For each account in a sign-in file, the fields that a refresh changes together. */
export type TokenFields = (signIn: Record<string, unknown>) => Field[][];

export interface SignInFiles {
  /** The user's own. */
  real: string;
  /** The agent's. It lies directly in a folder that the agent can write to, but cannot replace. */
  copy: string;
  /** What the copy was last made from, kept where the agent cannot write. It outlasts a crash of Cadre. */
  origin: string;
}

/** Keeps an agent's copy of a sign-in in step with the user's own. */
export class SignInCopy {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly files: SignInFiles,
    private readonly tokens: TokenFields,
  ) {}

  /** Call it before the agent starts. */
  start(): void {
    this.end();
    this.handOver();
    this.timer = setInterval(() => {
      try {
        this.sync();
      } catch {
        // The next check tries again, and `end` reports a token that still cannot be saved.
      }
    }, CHECK_MS).unref();
  }

  sync(): void {
    this.saveBack();
    this.handOver();
  }

  /** Call it once nothing runs inside. It leaves no token behind. */
  end(): void {
    clearInterval(this.timer);
    this.saveBack();
    for (const file of [this.files.origin, this.files.copy]) fs.rmSync(file, { recursive: true, force: true });
  }

  private saveBack(): void {
    const [originText, copyText] = [readPlain(this.files.origin), readPlain(this.files.copy)];
    if (originText === copyText) return;
    const file = realPath(this.files.real);
    const text = readPlain(file);
    const [origin, copy, real] = [originText, copyText, text].map((each) => parseJson(each ?? ''));
    if (!isRecord(real)) return;
    const refreshed = this.tokens(real).filter((fields) => isRefreshed(fields, origin, copy, real));
    if (refreshed.length === 0) return;
    for (const field of refreshed.flat()) {
      const [holder, value] = [valueAt(real, field.slice(0, -1)), valueAt(copy, field)];
      if (isRecord(holder) && isToken(value)) holder[field.at(-1) ?? ''] = value;
    }
    replace(file, JSON.stringify(real, null, 2), () => readPlain(file) === text);
  }

  private handOver(): void {
    const { real, copy, origin } = this.files;
    const text = readPlain(realPath(real));
    if (text === readPlain(origin)) return;
    // A file that does not parse is being written just now.
    if (text !== undefined && !isRecord(parseJson(text))) return;
    for (const file of [copy, origin]) {
      if (text === undefined) fs.rmSync(file, { force: true });
      else replace(file, text);
    }
  }
}

/** Whether the agent has new tokens for an account, and the user still has those that the agent was given. */
function isRefreshed(fields: Field[], origin: unknown, copy: unknown, real: unknown): boolean {
  const values = fields.map((field) => ({
    given: valueAt(origin, field),
    inside: valueAt(copy, field),
    outside: valueAt(real, field),
  }));
  return (
    values.some(({ given }) => isToken(given)) &&
    values.some(({ given, inside }) => isToken(inside) && inside !== given) &&
    values.every(({ given, outside }) => outside === given) &&
    // An agent whose refresh has failed may empty its tokens, which must not sign the user out.
    values.every(({ given, inside }) => !isToken(given) || (isToken(inside) && typeof inside === typeof given))
  );
}

function isToken(value: unknown): boolean {
  return typeof value === 'string' ? /^[!-~]+$/.test(value) : Number.isFinite(value);
}

function valueAt(json: unknown, field: Field): unknown {
  return field.reduce((value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined), json);
}

/** Nothing unless it is a small, regular file. It follows no link, and waits for no pipe. */
function readPlain(file: string): string | undefined {
  let descriptor: number;
  try {
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  } catch (error) {
    if (NO_FILE.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
  try {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile() || stats.size > MAX_BYTES) return undefined;
    const bytes = Buffer.alloc(stats.size);
    return bytes.toString('utf8', 0, fs.readSync(descriptor, bytes));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A link in the file's place is replaced, and not followed. */
function replace(file: string, text: string, isStillWanted = () => true): void {
  const draft = path.join(path.dirname(file), `.cadre-${randomUUID()}`);
  try {
    fs.writeFileSync(draft, text, { mode: PRIVATE_FILE, flag: 'wx', flush: true });
    if (isStillWanted()) fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
