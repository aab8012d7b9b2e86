// A project with one test, for changes that edit what tests it.

export const PROJECT = {
  'package.json': '{\n  "scripts": { "test": "sh check.sh", "start": "node sum.js" },\n  "version": "1.0.0"\n}\n',
  'check.sh': `node -e 'for (const file of fs.readdirSync(".")) if (file.endsWith(".test.js")) require("./" + file)'\n`,
  'sum.js': 'module.exports = (a, b) => a + b;\n',
  'sum.test.js': "const sum = require('./sum');\nrequire('assert').equal(sum(1, 2), 3);\n",
};
export const verify = 'npm test --silent';
export const BREAK = "sed -i 's/a + b/a - b/' sum.js";
