import assert from 'node:assert/strict';
import { cmdLaunch, quoteForCmd, withoutBatchFile } from '../../../src/system/cmd-line';

describe("a line for Windows' cmd.exe", () => {
  const where = { cwd: 'C:\\work', env: { COMSPEC: 'C:\\Windows\\cmd.exe' } };

  it('keeps operators, quotes and variables in an argument literal', () => {
    assert.equal(
      quoteForCmd(['C:\\bin\\npx.cmd', '', 'a & b', '{"c":"d\\"}', 'C:\\My Files\\', '%PATH%']),
      'C:\\bin\\npx.cmd "" "a & b" "{""c"":""d\\\\""}" "C:\\My Files\\\\" "%%cd:~,%PATH%%cd:~,%"',
    );
    assert.throws(() => quoteForCmd(['a\nb']), /line break/);
  });

  it('runs every line of a script', () => {
    assert.equal(cmdLaunch('npm run lint\r\n\r\nnpm test\n', where).args.at(-1), '"npm run lint & npm test"');
  });

  it('stands in for a batch file, and for no other program', () => {
    const program = { ...where, command: 'C:\\Program Files\\node.exe', args: ['a b'] };
    assert.equal(withoutBatchFile(program), program);
    const { command, args, verbatim } = withoutBatchFile({ ...program, command: 'C:\\Program Files\\npx.CMD' });
    assert.deepEqual(
      [command, args.at(-1), verbatim],
      [where.env.COMSPEC, '""C:\\Program Files\\npx.CMD" "a b""', true],
    );
  });
});
