import assert from 'node:assert/strict';
import { redact } from '../../../src/system/redact';

/** Made up, and assembled here so that no scanner takes this file for a leak. */
const FAKE = 'a1B2'.repeat(9);
const fence = (edge: string): string => `-----${edge} RSA PRIVATE KEY-----`;

describe('redact', () => {
  const hidden: [string, string][] = [
    [`a\n${fence('BEGIN')}\n${FAKE}\n${fence('END')}\nb`, 'a\n#\nb'],
    [`${fence('BEGIN')}\n${FAKE}`, '#'],
    [`Authorization: Basic ${FAKE}\nAccept: */*`, 'Authorization: #\nAccept: */*'],
    [`Cookie: a=1; b=${FAKE}`, 'Cookie: #'],
    [`sent Bearer ${FAKE} twice`, 'sent Bearer # twice'],
    ['postgres://me:p@ss@db:5432/x failed', 'postgres://me:#@db:5432/x failed'],
    [`https://${FAKE}@host/repo.git`, 'https://#@host/repo.git'],
    [`https://hooks.slack.com/services/T1/B1/${FAKE}`, 'https://hooks.slack.com/services/#'],
    ['MY_KEY=abc DB_NAME=x', 'MY_KEY=# DB_NAME=x'],
    [`CADRE_AGENT=${FAKE}`, 'CADRE_AGENT=#'],
    ['MY_API_KEY=abc npm start', 'MY_API_KEY=# npm start'],
    ['GET /x?access_token=abc&page=2', 'GET /x?access_token=#&page=2'],
    ['password: two words\nuser: me', 'password: #\nuser: me'],
    ['{"apiKey": "a\\"b", "n": 1}', '{"apiKey": "#", "n": 1}'],
    ['"{\\"token\\":\\"abc\\"}"', '"{\\"token\\":\\"#\\"}"'],
    ['login --password hunter2 --verbose', 'login --password # --verbose'],
    [`token: ${FAKE}`, 'token: #'],
    [`session=${FAKE}`, 'session=#'],
    ...['sk-', 'ghp_', 'github_pat_', 'xoxb-', 'xapp-1-', 'sk_live_', 'hf_', 'glpat-', 'eyJhbGci.'].map(
      (start): [string, string] => [`(${start}${FAKE})`, '(#)'],
    ),
    [`AKIA${'A1'.repeat(8)}`, '#'],
  ];
  for (const [text, expected] of hidden) {
    it(`hides the secret in ${JSON.stringify(text.slice(0, 40))}`, () => {
      assert.equal(redact(text), expected.replace('#', '[redacted]'));
      assert.equal(redact(redact(text)), redact(text));
    });
  }

  const readable = [
    'session not found',
    'Could not load the session: not found',
    '{"sessionId": "4f2a-77"}',
    'Unexpected token: expected a number',
    "SyntaxError: Unexpected token '}'",
    'max_tokens: 4096, input_tokens=12',
    'Missing bearer authentication',
    'PWD=/home/me',
    'primary_key: id',
    'ssh://git@host/repo',
    'http://localhost:8080/@scope/name and git@host:repo',
    'task-a-very-long-name-of-a-task failed',
  ];
  for (const text of readable) it(`leaves ${JSON.stringify(text)} alone`, () => assert.equal(redact(text), text));

  it('gets through megabytes that would stall a backtracking pattern', () => {
    const units = [
      'a',
      'a-',
      '--a',
      ' ',
      '://a:',
      '://aaaaaaaaaaaaaaaaaaaaaaaaa',
      'Bearer ',
      'token: ',
      'secret="',
      'secret=\\"',
      'sk-',
      '-----BEGIN ',
    ];
    for (const unit of units) assert.ok(redact(`ok ${unit.repeat(2_000_000 / unit.length)}`).startsWith('ok '));
    const run = 'a'.repeat(20_000_000);
    assert.equal(redact(`secret="${run}" sk-${run}`), 'secret="[redacted]" [redacted]');
  });
});
