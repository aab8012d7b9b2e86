import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { SignInCopy } from '../../src/backends/acp/confined/sign-in-copy';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';

const read = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'));
const write = (file: string, json: object) => fs.writeFileSync(file, JSON.stringify(json));
const account = (token: string, more = {}) => ({ type: 'oauth', access: token, refresh: `${token}-again`, ...more });
const tokens = (signIn: object) => Object.keys(signIn).map((name) => ['access', 'refresh'].map((key) => [name, key]));

describe("a confined agent's copy of a sign-in", () => {
  const FIRST = { one: account('first'), two: account('other') };
  let real: string;
  let started: SignInCopy[];
  beforeEach(() => {
    started = [];
    write((real = path.join(scratchDir(), 'auth.json')), FIRST);
  });
  afterEach(() => started.forEach((signIn) => signIn.end()));

  function agent(folder = scratchDir()) {
    const copy = path.join(folder, 'auth.json');
    const signIn = new SignInCopy({ real, copy, origin: path.join(folder, 'origin') }, tokens);
    started.push(signIn);
    signIn.start();
    return { folder, copy, signIn };
  }

  it('saves a refreshed token while the agent runs, and hands it to a sibling', async () => {
    const [first, sibling] = [agent(), agent()];
    write(first.copy, { ...FIRST, one: account('second') });
    await until('the sibling to have the token', () => read(sibling.copy).one.access === 'second');
    assert.deepEqual(read(real), { ...FIRST, one: account('second') });
    assert.equal(fs.statSync(real).mode & 0o777, 0o600);
    assert.deepEqual(fs.readdirSync(path.dirname(real)), ['auth.json']);
  });

  it('saves nothing but the tokens of accounts that the user has', () => {
    const { copy, signIn } = agent();
    write(copy, { one: account('second', { type: 'wellknown', url: 'elsewhere' }), added: account('new') });
    signIn.sync();
    assert.deepEqual(read(real), { ...FIRST, one: account('second') });
  });

  it('never replaces a newer sign-in, and still saves another account', () => {
    const { copy, signIn } = agent();
    write(copy, { one: account('inside'), two: account('refreshed') });
    write(real, { ...FIRST, one: account('outside') });
    signIn.sync();
    const both = { one: account('outside'), two: account('refreshed') };
    assert.deepEqual([read(real), read(copy)], [both, both]);
  });

  it('does not sign the user out when the agent empties, breaks or deletes its copy', () => {
    const { copy, signIn } = agent();
    const texts = [{ refresh: '' }, { refresh: undefined }, { refresh: {} }, { refresh: 7 }].map((broken) =>
      JSON.stringify({ one: account('second', broken) }),
    );
    for (const text of [...texts, '{"one":', 'null']) {
      fs.writeFileSync(copy, text);
      signIn.sync();
    }
    fs.rmSync(copy);
    signIn.sync();
    assert.deepEqual(read(real), FIRST);
  });

  it('follows the user in signing out and in again', () => {
    const { copy, signIn } = agent();
    write(copy, { one: account('second') });
    fs.rmSync(real);
    signIn.sync();
    assert.deepEqual([fs.existsSync(real), fs.existsSync(copy)], [false, false]);
    write(real, { one: account('anew') });
    signIn.sync();
    assert.deepEqual(read(copy), { one: account('anew') });
  });

  it('neither reads nor writes through a link in the place of the copy, and does not wait for a pipe', () => {
    const { copy, signIn } = agent();
    const unrelated = path.join(scratchDir(), 'unrelated.json');
    write(unrelated, { one: account('unrelated') });
    fs.rmSync(copy);
    execFileSync('mkfifo', [copy]);
    signIn.sync();
    fs.rmSync(copy);
    fs.symlinkSync(unrelated, copy);
    signIn.sync();
    assert.deepEqual(read(real), FIRST);
    write(real, { one: account('outside') });
    signIn.sync();
    assert.deepEqual([read(unrelated), read(copy)], [{ one: account('unrelated') }, { one: account('outside') }]);
  });

  it("keeps the user's file a link if it is one", () => {
    const kept = path.join(scratchDir(), 'kept.json');
    fs.renameSync(real, kept);
    fs.symlinkSync(kept, real);
    const { copy, signIn } = agent();
    write(copy, { one: account('second') });
    signIn.sync();
    assert.deepEqual([fs.readlinkSync(real), read(kept).one], [kept, account('second')]);
  });

  it('saves a last refresh at the end, and leaves no token behind', () => {
    const { folder, copy, signIn } = agent();
    write(copy, { one: account('second') });
    signIn.end();
    assert.deepEqual([read(real).one, fs.readdirSync(folder)], [account('second'), []]);
  });

  it('saves at the next start what a crash left unsaved', () => {
    const { folder, copy } = agent();
    write(copy, { one: account('second') });
    agent(folder);
    assert.deepEqual([read(real).one, read(copy).one], [account('second'), account('second')]);
  });
});
