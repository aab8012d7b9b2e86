import { CommanderError } from 'commander';
import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { routeFetch } from '../system/network';
import { redact } from '../system/redact';
import { createProgram } from './commands';
import { printJson, tell } from './output';
import { EXIT } from './session';

function report(error: unknown): void {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  const badInput = error instanceof Refusal || error instanceof CommanderError;
  const message = badInput ? error.message : redact(messageOf(error));
  process.exitCode = badInput ? EXIT.badInput : EXIT.failed;
  // Commander has printed its own complaint.
  if (!(error instanceof CommanderError)) tell(`Error: ${message}`);
  if (process.argv.includes('--json')) printJson({ success: false, error: message });
}

routeFetch(process.env);
// A reader that has seen enough, such as `head`, closes the pipe.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
void createProgram()
  .parseAsync()
  .catch(report)
  .finally(() => process.stderr.write('', () => process.stdout.write('', () => process.exit())));
