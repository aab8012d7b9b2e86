import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { numberOf } from '../../integration/gui/board';
import { closeAll, closeLater, pdfOf, serveHttp, type Call } from '../../support/plugin-rig';
import { scratchDir } from '../../support/scratch';
import { scripted } from '../../unit/agent/script';

const APP = `const fs = require('node:fs');
const server = require('node:http').createServer((request, response) => {
  if (request.method === 'POST') return request.pipe(fs.createWriteStream('received')).on('close', () => response.end('Thank you'));
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(fs.readFileSync('index.html'));
});
server.listen(0, '127.0.0.1', () => console.log('Listening on 127.0.0.1:' + server.address().port));`;

const FORM = `<style>input, select, button { position: absolute; left: 0; width: 200px; height: 30px; margin: 0 }</style>
<form method="post">
  <input name="name" aria-label="Name" style="top: 0">
  <input name="FIELD" aria-label="Code" style="top: 50px">
  <select name="size" aria-label="Size" style="top: 100px"><option value="s">Small<option value="l">Large</select>
  <input name="gift" aria-label="Gift" type="checkbox" style="top: 150px">
  <button style="top: 200px">Order</button>
</form>`;

const at = (top: number): Call => ['click', { point: `100 ${top + 15}` }];

/** How each mode fills in the form, given what `navigate` gave and the code from the PDF. */
const FILLINGS: Record<string, (list: string, code: string) => Call[]> = {
  dom: (list, code) => [
    ['browser_fill', { element: numberOf(list, 'textbox "Name"'), value: '山田' }],
    ['browser_fill', { element: numberOf(list, 'textbox "Code"'), value: code }],
    ['browser_select', { element: numberOf(list, 'combobox "Size"'), value: 'Large' }],
    ['browser_click', { element: numberOf(list, 'checkbox "Gift"') }],
    ['browser_click', { element: numberOf(list, 'button "Order"') }],
  ],
  'visual-grounding': (_list, code) => [
    at(0),
    ['type', { content: `山田\t${code}\t` }],
    ['hotkey', { key: 'l' }],
    at(150),
    at(200),
  ],
  hybrid: (list, code) => [
    ['browser_fill', { element: numberOf(list, 'textbox "Name"'), value: '山田' }],
    ['browser_select', { element: 'select', value: 'l' }],
    at(150),
    at(50),
    ['type', { content: `${code}\n` }],
  ],
};

describe('the Omni agent of the built library', () => {
  afterEach(closeAll);

  for (const [browserMode, filling] of Object.entries(FILLINGS)) {
    it(`reads a page and a PDF, edits an app, starts it and completes its form, in the mode ${browserMode}`, async () => {
      const cwd = scratchDir();
      fs.writeFileSync(path.join(cwd, 'app.js'), APP);
      fs.writeFileSync(path.join(cwd, 'index.html'), FORM);
      const docs = await serveHttp(({ url }, response) => {
        if (url === '/codes.pdf') response.end(pdfOf('The code is K7-22.'));
        else
          response
            .setHeader('content-type', 'text/html')
            .end('<p>Name the field <code>voucher</code>. See <a href="codes.pdf">the codes</a>.');
      });

      // The model knows only what the results tell it.
      function* work(): Generator<Call, void, string> {
        const page = yield ['LinkReader', { url: docs.url }];
        const pdf = yield ['LinkReader', { url: /\[the codes\]\((.*?)\)/.exec(page)[1] }];
        const edit = { path: path.join(cwd, 'index.html'), old_str: 'FIELD', new_str: /`(\w+)`/.exec(page)[1] };
        yield ['str_replace_editor', { command: 'str_replace', ...edit }];
        const log = yield [
          'execute_bash',
          { command: 'node app.js > log 2>&1 & until grep -s Listening log; do sleep 0.1; done' },
        ];
        const list = yield ['navigate', { content: /Listening on (\S+)/.exec(log)[1] }];
        for (const call of filling(list, /code is (\S+)\./.exec(pdf)[1])) yield call;
        let text = '';
        while (!text.includes('Thank you')) text = yield ['browser_read', {}];
      }
      const steps = work();
      const { model, requests } = scripted(({ prompt }) => {
        const { value } = steps.next(prompt.findLast(({ role }) => role === 'tool')?.content[0].output.value);
        return value ? [value] : 'Ordered.';
      });
      const { createOmniAgent } = createRequire(__filename)('../../../dist/index.js');
      const options = {
        mcp: { privateHosts: [docs.host] },
        gui: { loopIntervalInMs: 0 },
        env: { AIO_SANDBOX_URL: '' },
      };
      const agent = createOmniAgent({ model, cwd, browserMode, ...options });
      closeLater(() => agent.dispose());

      const { output, toolCalls } = await agent.run('Add the voucher field, and order with it.');
      assert.deepEqual(
        toolCalls.filter(({ result }) => result.isError).map(({ result }) => result.text),
        [],
      );
      const received = fs.readFileSync(path.join(cwd, 'received'), 'utf8');
      assert.deepEqual(Object.fromEntries(new URLSearchParams(received)), {
        name: '山田',
        voucher: 'K7-22',
        size: 'l',
        gift: 'on',
      });
      assert.equal(output, 'Ordered.');
      assert.equal(JSON.stringify(requests.at(-1).prompt).includes('image/jpeg'), browserMode !== 'dom');
      assert.ok(toolCalls.slice(4, 10).every(({ result }) => result.shown.length > 0));
    });
  }
});
