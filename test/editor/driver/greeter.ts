import { createRepository } from '../../support/repository';

const STEPS = Array.from({ length: 6 }, (_, n) => `export const step${n} = ${n};\n`).join('');
export const SOURCE = `export function greet(name) {\n  return name;\n}\n\n${STEPS}\nexport const debug = false;\n`;
const SETTINGS = { landing: { verify: 'node --check --input-type=module < greet.js' } };

/** A project whose one file is long enough for two hunks. */
export const createGreeter = () => createRepository({ 'greet.js': SOURCE }, SETTINGS);
