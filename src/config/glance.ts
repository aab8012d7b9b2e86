import { CORE_SCHEMA, load } from 'js-yaml';
import { MAX_DOCUMENT_BYTES, MAX_NESTING } from './bounded-yaml';

// A glance gives a document's values several times faster than a full reading, but knows neither lines nor spellings.
// So it counts only if the schema accepts it as it is. Where it gives up, it gives `undefined`.

const WORTHWHILE_LENGTH = 20_000;
/** Directives, merges, and the numbers and characters that the two parsers may take differently. */
const UNUSUAL = /^%|<<|\b0b[01]+\b|[-+]0[xo]|[\0\x85\u2028\u2029\ufeff]/m;

export function glanceAtText(text: string): unknown {
  if (text.length < WORTHWHILE_LENGTH || Buffer.byteLength(text) > MAX_DOCUMENT_BYTES || UNUSUAL.test(text))
    return undefined;
  return attempt(() =>
    load(text, {
      schema: CORE_SCHEMA,
      onWarning: giveUp,
      // Only the full reading bounds what aliases expand to.
      listener: (_event, state) => 'anchor' in state && typeof state.anchor === 'string' && giveUp(),
    }),
  );
}

export function glanceAtValue(value: unknown): unknown {
  return attempt(() => copy(value, 0));
}

/** Without the keys that are `undefined`, which would hide a default when laid over it. */
function copy(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_NESTING) giveUp();
  if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype || Object.hasOwn(value, '__proto__')) giveUp();
  const copied: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) if (item !== undefined) copied[key] = copy(item, depth + 1);
  return copied;
}

function giveUp(): never {
  throw new Error('It needs a full reading.');
}

function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    // The full reading says what is wrong, and where.
    return undefined;
  }
}
