const HIDDEN = '[redacted]';

// Each pattern starts at a fixed text or at the start of a run, and none can fail after a long scan more than once
// per run. That keeps the time linear on any input. `x{8}x*` stands for `x{8,}`, on which V8 can overflow its stack.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/g;
const URL_PASSWORD = /(:\/\/[^\s:/?#]*:)[^\s/?#]+(?=@)/g;
/** A user name this long, with no password, is a token. */
const URL_TOKEN = /(:\/\/)[\w-]{20}[\w-]*(?=@)/g;
const WEBHOOK = /(hooks\.slack\.com\/\w{1,20}\/)[\w/]+/g;
const BEARER = /\b(Bearer[ \t]+)([\w.~+/=-]{8}[\w.~+/=-]*)/gi;
const KEY_SHAPED =
  /(?<![A-Za-z0-9])(?:sk-[\w-]{16}[\w-]*|gh[pousr]_\w{20}\w*|github_pat_\w{20}\w*|(?:AKIA|ASIA)[A-Z0-9]{16}|(?:xox[abeprs]|xapp)-[\w-]{10}[\w-]*|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|(?:[rs]k_(?:live|test)_|hf_|gsk_|xai-)[A-Za-z0-9]{24}[A-Za-z0-9]*|(?:glpat-|pypi-AgE|ya29\.)[\w-]{20}[\w.-]*|eyJ(?:hbGci|0eXAi|raWQi)[\w.-]{20}[\w.-]*)/g;
/** `name=`, `name: `, `"name": ` (also inside a JSON string) and `--name `. */
const NAME = /(?<![\w.-])(?:([\w.-]+)(\\?["'])?[ \t]*([=:])[ \t]*|(--[\w-]+)[ \t]+(?!-))/g;

const SECRET_NAME =
  /api[_.-]?key|secret|passw(?:or)?d|passphrase|(?:private|access)[_.-]?key|authorization|cookie|credential|bearer|token(?![a-z])|[_.-]pwd$|session[_.-]?key|^cadre_agent$/i;
const HEADER_NAME = /authorization$|cookie$/i;
/** Names that are also words of a sentence, as in "invalid token: expected a number". */
const PROSE_NAME = /^(?:token|credentials?|session|pwd)$/i;

const QUOTED_VALUE = /\\"[^\n]*?(?=\\"|\n|$)|"[^\n]*?(?=(?<!\\)"|\n|$)|'[^'\n]*/y;
const HEADER_VALUE = /[^\r\n"']+/y;
const PHRASE_VALUE = /[^\r\n,;}\]]+/y;
const WORD_VALUE = /[^\s,;&}\]"']+/y;

/** Hides passwords, keys and tokens in text that is about to be shown or stored. */
export function redact(text: string): string {
  const withoutShapes = text
    .replace(PRIVATE_KEY, HIDDEN)
    .replace(URL_PASSWORD, `$1${HIDDEN}`)
    .replace(URL_TOKEN, `$1${HIDDEN}`)
    .replace(WEBHOOK, `$1${HIDDEN}`)
    .replace(BEARER, (all, scheme: string, value: string) => (isWord(value) ? all : scheme + HIDDEN))
    .replace(KEY_SHAPED, HIDDEN);
  return redactNamedValues(withoutShapes);
}

/** Hides keys of a known form and these very values. Unlike `redact`, it leaves code that only names a secret as it is. */
export function withoutKeys(text: string, values: Iterable<string>): string {
  let result = text;
  for (const value of values) result = result.replaceAll(value, HIDDEN);
  return result.replace(PRIVATE_KEY, hideIfKey).replace(KEY_SHAPED, hideIfKey);
}

function hideIfKey(found: string): string {
  return keysIn(found).length > 0 ? HIDDEN : found;
}

/** Whether a variable's or a field's name marks its value as secret. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) || /_(?:KEY|PASS|PAT)$/.test(name);
}

/** The keys of a known form in a text. Of a private key it gives the last full line, since the first are alike in all. */
export function keysIn(text: string): string[] {
  const privateKeys = (text.match(PRIVATE_KEY) ?? []).flatMap(
    (block) => block.match(/[A-Za-z0-9+/]{60}[A-Za-z0-9+/]*/g)?.at(-1) ?? [],
  );
  // Class names such as sk-fading-circle-wrapper, and the keys in vendors' manuals, only look like one.
  return [
    ...privateKeys,
    ...(text.match(KEY_SHAPED) ?? []).filter((key) => !/^sk(?:-[a-z]+\d?){3,}$|EXAMPLE/.test(key)),
  ];
}

function redactNamedValues(text: string): string {
  let result = '';
  let copied = 0;
  for (const match of text.matchAll(NAME)) {
    const [all, key, nameQuote, separator, flag] = match;
    const name = key ?? flag ?? '';
    if (match.index < copied || !(isSecretName(name) || /^(?:session|pwd)$/.test(name))) continue;
    const start = match.index + all.length;
    const span = secretSpan(text, start, name, separator === ':' && !nameQuote);
    if (!span) continue;
    result += text.slice(copied, span.start) + HIDDEN;
    copied = span.end;
  }
  return result + text.slice(copied);
}

/** Where the value that begins at `start` lies, without its quotes. Undefined when it is no secret. */
function secretSpan(
  text: string,
  start: number,
  name: string,
  afterColon: boolean,
): { start: number; end: number } | undefined {
  const read = (pattern: RegExp): string => {
    pattern.lastIndex = start;
    return pattern.exec(text)?.[0] ?? '';
  };
  if (text.startsWith(HIDDEN, start) && !HEADER_NAME.test(name)) return undefined;
  const quoted = read(QUOTED_VALUE);
  if (quoted) {
    const opening = quoted.startsWith('\\') ? 2 : 1;
    return quoted.length > opening ? { start: start + opening, end: start + quoted.length } : undefined;
  }
  const prose = afterColon && PROSE_NAME.test(name);
  const value = read(HEADER_NAME.test(name) ? HEADER_VALUE : afterColon && !prose ? PHRASE_VALUE : WORD_VALUE);
  if (!value || (prose && (value.length < 4 || isWord(value)))) return undefined;
  return { start, end: start + value.length };
}

function isWord(value: string): boolean {
  return /^[A-Za-z][a-z]{0,14}[.:]?$/.test(value);
}
