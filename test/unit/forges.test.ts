import assert from 'node:assert/strict';
import { rulesOf } from '../../src/changes/state';
import { DEFAULT_FORGE } from '../../src/config/forge';
import { DEFAULT_LANDING } from '../../src/config/landing';
import { DEFAULT_REMOTE } from '../../src/config/remote';
import { withoutTokens } from '../../src/config/tokens';
import { answersIn } from '../../src/ea/pulls/prompts';
import { apiOf, configuredSite, GITHUB, repositoryAt } from '../../src/forges/address';
import { logExcerpt } from '../../src/forges/log-excerpt';
import { findSignIn } from '../../src/forges/sign-in';
import { fillTemplate, templateAmong } from '../../src/forges/template';
import { inert, inertMessage, quoted } from '../../src/forges/text';

describe("a forge's address", () => {
  const company = configuredSite({ kind: 'gitea', url: 'https://Git.example.com/code/' });

  it('is found in each way of writing a remote, and in no look-alike', () => {
    const remotes = [
      'https://github.com/a/b',
      'https://me:pw@GitHub.com/a/b.git/',
      'git@github.com:a/b.git',
      'ssh://git@ssh.github.com:443/a/b',
    ];
    assert.deepEqual(new Set(remotes.map((remote) => repositoryAt(GITHUB, remote))), new Set(['a/b']));
    const others = [
      'https://github.com.example.com/a/b',
      'https://github.com@example.com/a/b',
      'https://github.com:8443/a/b',
      '../a/b',
      'C:\\a\\b',
    ];
    assert.deepEqual(
      others.filter((remote) => repositoryAt(GITHUB, remote)),
      [],
    );
    assert.deepEqual(
      [
        'https://git.example.com/code/a/b.git',
        'ssh://git@git.example.com:2222/a/b.git',
        'https://git.example.com/a/b',
      ].map((remote) => repositoryAt(company, remote)),
      ['a/b', 'a/b', undefined],
    );
  });

  it('leads to its API, and has to be complete', () => {
    const urls = ['', 'https://git.example.com/api/v3', 'https://acme.ghe.com'];
    assert.deepEqual(
      [...urls.map((url) => apiOf(configuredSite({ kind: 'github', url }))), apiOf(company)],
      [
        'https://api.github.com',
        'https://git.example.com/api/v3',
        'https://api.acme.ghe.com',
        'https://git.example.com/code/api/v1',
      ],
    );
    assert.throws(() => configuredSite({ kind: 'gitea', url: '' }), /Set forge\.url/);
    assert.throws(() => configuredSite({ kind: '', url: company.url }), /Set forge\.kind/);
  });

  it('is the only one that gets the token, which no agent gets under any name', async () => {
    const settings = { ...DEFAULT_FORGE, ...company, tokenEnv: 'MINE' };
    const env = { MINE: 'made-up\n', COPY: 'made-up', PATH: '' };
    const sources = { processes: undefined, environment: async () => env, editorToken: async () => undefined };
    assert.equal((await findSignIn(company, settings, sources)).token, 'made-up');
    assert.equal(await findSignIn(GITHUB, settings, sources), undefined);
    assert.deepEqual(withoutTokens(env, { forge: settings, remote: DEFAULT_REMOTE }), { PATH: '' });
  });

  it('is pushed to only if the user has chosen that, whatever the team of an agent asks for', () => {
    const landOf = (usual, land) =>
      rulesOf({ byAgent: true, rules: { land } }, { ...DEFAULT_LANDING, land: usual }).land;
    assert.deepEqual(
      [landOf('auto', 'pr'), landOf('review', 'pr'), landOf('pr', 'auto'), landOf('auto', 'review')],
      ['auto', 'review', 'pr', 'review'],
    );
  });
});

describe("an agent's text on a forge", () => {
  it('reads the same, but mentions nobody, refers to nothing and has no markup that hides anything', () => {
    const text =
      '@a @org/team &#64;b fixes #1, o/r#2, GH-3, !4, https://h/o/r/issues/5 <!-- x --> ![i](u) [t](u)\n/merge';
    assert.equal(inert(text, 1000).replaceAll('\u200B', ''), text);
    assert.doesNotMatch(inert(text, 1000), /@\w|&#|[#!-]\d|issues\/\d|<!|!\[|\]\(|^\/m/m);
    assert.equal(quoted('```\n\nopen'), '> ```\n>\n> open');
  });

  it('has no secret and no escape sequence', () => {
    assert.equal(
      inert(`\x1b[1mghp_${'a'.repeat(36)}\x1b[0m and open-sesame\r\n`, 100, ['open-sesame']),
      '[redacted] and [redacted]',
    );
  });

  it("closes only the goal's issue from a commit message", () => {
    assert.equal(
      inertMessage(
        'fix: #2 crash\n\nCloses #1. Resolves o/r#1, FIXES https://h/o/r/issues/3. See #4, @bob and a@b.c.',
        [1],
      ),
      'fix: issue 2 crash\n\nCloses #1. Resolves issue 1 of o/r, FIXES what is at https://h/o/r/issues/3. See #4, `@bob` and a@b.c.',
    );
  });

  it('is split into one answer for each comment', () => {
    assert.deepEqual(
      answersIn('Done.\n\n## Comment 2\nTwo.\n**Comment 1, on a.ts:** One.\r\nComment 3: *No reply.*', 3),
      ['One.', 'Two.', undefined],
    );
    assert.deepEqual(
      answersIn('Comment 1 was right, so both are done.', 2),
      Array(2).fill('Comment 1 was right, so both are done.'),
    );
  });
});

describe("a pull request's template", () => {
  const sections = { issues: 'Closes #1.', summary: 'S', tests: 'T', flags: '' };

  it('is found in any letter case', () => {
    const files = ['docs/pull_request_template.md', '.gitea/PULL_REQUEST_TEMPLATE.md'];
    assert.deepEqual([templateAmong(files, 'github'), templateAmong(files, 'gitea')], files);
  });

  it('gets each part under its heading, and keeps the rest', () => {
    const template =
      '\uFEFF---\r\nname: x\r\n---\r\n<!--\r\n## Tests\r\n-->\r\n## Type of changes\r\n- [ ] Fix\r\n**What**\r\n### Related issue';
    assert.equal(
      fillTemplate(template, sections),
      '<!--\n## Tests\n-->\n## Type of changes\n- [ ] Fix\n**What**\n\nS\n\n### Related issue\n\nCloses #1.\n\n## Tests\n\nT\n',
    );
    assert.equal(
      fillTemplate('', { ...sections, flags: 'F' }),
      'Closes #1.\n\n## Flagged for review\n\nF\n\n## Summary\n\nS\n\n## Tests\n\nT\n',
    );
  });
});

describe("a check's log", () => {
  it('is cut down to its first errors and the end of the failed step', () => {
    const passes = Array.from({ length: 5000 }, (_, at) => `✓ reports error ${at}`);
    const log = [...passes, 'TypeError: x', ...passes, '10%\r100%', '##[error]Exit 1.', 'Cleaning up'].map(
      (line) => `2030-01-01T00:00:00.0Z ${line}`,
    );
    const excerpt = logExcerpt(log.join('\r\n'), 4000);
    assert.match(excerpt, /^…\n(✓.*\n){4}TypeError: x\n(✓.*\n){12}…\n(✓.*\n)+100%\n##\[error\]Exit 1\.$/);
    assert.ok(logExcerpt('error\n'.repeat(100_000), 4000).length < 4100);
  });

  it('shows no line of a private key', () => {
    const key = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`).join('\nbWFkZSB1cA\n');
    assert.equal(logExcerpt(`Loading\n${key}\nError: refused`, 4000), 'Loading\n[redacted]\nError: refused');
  });
});
