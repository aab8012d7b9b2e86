import fs from 'node:fs';
import path from 'node:path';
import { ROOT, SetupError } from '../setup/programs.mjs';

const SUITES = ['unit', 'integration', 'stress', 'agents', 'editor'];

/** What runs when nothing is named. `npm run test:full` names every suite. */
const EVERYDAY = ['unit', 'integration', 'agents/smoke', 'editor/journeys'].map((name) => path.join('test', name));

/** `--yes` agrees to the installation of system packages, and `--check` runs `npm run check` beside the tests. */
const OWN = ['--yes', '--check'];

/** Suites, folders and files come first. From the first option on, the arguments are Mocha's, apart from `OWN`. */
export function select(given) {
  const args = given.filter((arg) => !OWN.includes(arg));
  const firstOption = args.findIndex((arg) => arg.startsWith('-'));
  const names = firstOption < 0 ? args : args.slice(0, firstOption);
  const chosen = names.length > 0 ? names.map(locate) : EVERYDAY;
  const suites = SUITES.map((suite) => ({ suite, places: chosen.filter((place) => suiteOf(place) === suite) }))
    .filter(({ places }) => places.length > 0)
    .map(({ suite, places }) => ({ suite, files: [...new Set(places.flatMap(testFiles))].sort() }));
  const isWhole = args.every((arg) => SUITES.includes(arg));
  const [isAgreed, withCheck] = OWN.map((option) => given.includes(option));
  return { suites, mochaArgs: args.slice(names.length), isWhole, isAgreed, withCheck };
}

function locate(name) {
  if (SUITES.includes(name)) return path.join('test', name);
  const place = [process.env.INIT_CWD ?? '.', ROOT].map((base) => path.resolve(base, name)).find(fs.existsSync);
  if (place && suiteOf(path.relative(ROOT, place))) return path.relative(ROOT, place);
  throw new SetupError(`"${name}" is neither a suite (${SUITES.join(', ')}) nor a file or folder in one.`);
}

function suiteOf(place) {
  const [top, suite] = place.split(path.sep);
  return top === 'test' && SUITES.includes(suite) ? suite : undefined;
}

function testFiles(place) {
  const stats = fs.statSync(path.join(ROOT, place), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return place.endsWith('.test.ts') ? [place] : [];
  const names = fs.readdirSync(path.join(ROOT, place)).filter((name) => name !== 'node_modules');
  return names.flatMap((name) => testFiles(path.join(place, name)));
}
