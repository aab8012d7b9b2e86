import fs from 'node:fs';

/** Each exported function of src/words.js, with the summary and the examples of its comment. */
export function documentedFunctions() {
  const source = fs.readFileSync('src/words.js', 'utf8');
  return [...source.matchAll(/\/\*\*\s+\* (.*)([^]*?)\*\/\s+export function (\w+)(\(.*\))/g)].map(
    ([, summary, rest, name, parameters]) => ({
      name,
      parameters,
      summary,
      examples: [...rest.matchAll(/@example (.*) \/\/ (.*)/g)].map(([, call, result]) => ({ call, result })),
    }),
  );
}
