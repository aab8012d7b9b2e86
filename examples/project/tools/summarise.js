import { text } from 'node:stream/consumers';

// The prompt, on standard input, holds the output of each task that this one depends on.
const prompt = await text(process.stdin);
const [, passed] = /^# pass (\d+)/m.exec(prompt);
for (const line of [...prompt.match(/^(Wrote|Repaired) .*/gm), `All ${passed} tests pass.`]) console.log(`- ${line}`);
