import fs from 'node:fs';
import { documentedFunctions } from './comments.js';

const functions = documentedFunctions();
const tests = functions
  .flatMap(({ examples }) => examples)
  .map(({ call, result }) => `test(${JSON.stringify(call)}, () => assert.deepEqual(${call}, ${result}));`);
const imports = [
  "import assert from 'node:assert/strict';",
  "import test from 'node:test';",
  `import { ${functions.map(({ name }) => name).join(', ')} } from '../src/words.js';`,
];
fs.writeFileSync('test/examples.test.js', [...imports, '', ...tests, ''].join('\n'));
console.log(`Wrote test/examples.test.js, with ${tests.length} tests from the examples in the comments.`);
