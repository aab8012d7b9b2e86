import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import type { Environment } from '../../../system/child';
import { BackendError } from '../../contract';

const table = z.record(z.string(), z.unknown());
type Table = z.infer<typeof table>;

/** The JSON configuration in the user's `variable`, with `overrides` merged over it. */
export function mergeIntoVariable(env: Environment, variable: string, overrides: Table): Environment {
  const text = env[variable]?.trim();
  return { [variable]: JSON.stringify(merge(text ? parseTable(text, variable) : {}, overrides)) };
}

function parseTable(text: string, variable: string): Table {
  const errors: ParseError[] = [];
  const parsed = table.safeParse(parse(text, errors, { allowTrailingComma: true })).data;
  const [error] = errors;
  if (parsed && !error) return parsed;
  const cause = error ? ` (${printParseErrorCode(error.error)} at character ${error.offset + 1})` : '';
  const message = `The environment variable ${variable} is not a JSON object${cause}. Correct it or unset it.`;
  throw new BackendError({ kind: 'failed', message });
}

/** Overridden keys move to the end, for agents that let the last matching rule win. */
export function merge(base: Table, overrides: Table): Table {
  const kept = Object.entries(base).filter(([key]) => !Object.hasOwn(overrides, key));
  const merged = Object.entries(overrides).map(([key, value]): [string, unknown] => {
    const [under, over] = [table.safeParse(base[key]).data, table.safeParse(value).data];
    return [key, under && over ? merge(under, over) : value];
  });
  return Object.fromEntries([...kept, ...merged]);
}
