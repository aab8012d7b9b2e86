import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { documentedFunctions } from './comments.js';

// This stands in for an agent that makes a common mistake: it compares arrays with `equal`. When the tests fail, Cadre
// runs it again with their output in the prompt, which arrives on standard input.
const isRepair = (await text(process.stdin)).includes('not reference-equal');
const compare = isRepair ? 'deepEqual' : 'equal';

const functions = documentedFunctions();
const tests = functions
  .flatMap(({ examples }) => examples)
  .map(({ call, result }) => `test(${JSON.stringify(call)}, () => assert.${compare}(${call}, ${result}));`);
const imports = [
  "import assert from 'node:assert/strict';",
  "import test from 'node:test';",
  `import { ${functions.map(({ name }) => name).join(', ')} } from '../src/words.js';`,
];
fs.writeFileSync('test/examples.test.js', [...imports, '', ...tests, ''].join('\n'));
console.log(`Wrote test/examples.test.js, with ${tests.length} tests from the examples in the comments.`);
if (isRepair) console.log('Repaired a test that failed, by comparing arrays with deepEqual.');
