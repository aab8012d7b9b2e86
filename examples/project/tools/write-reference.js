import fs from 'node:fs';
import { documentedFunctions } from './comments.js';

const sections = documentedFunctions().map(({ name, parameters, summary, examples }) => {
  const code = examples.map(({ call, result }) => `${call}; // ${result}`).join('\n');
  return `## ${name}${parameters}\n\n${summary}\n\n\`\`\`js\n${code}\n\`\`\`\n`;
});
fs.writeFileSync('API.md', ['# API\n', ...sections].join('\n'));
console.log(`Wrote API.md, which describes ${sections.length} functions.`);
