import fs from 'node:fs';
import path from 'node:path';
import { redact } from '../system/redact';
import { PRIVATE_DIR, PRIVATE_FILE } from './layout';

const DUMPS_KEPT = 50;

export function appendLine(file: string, record: object): void {
  fs.mkdirSync(path.dirname(file), PRIVATE_DIR);
  fs.appendFileSync(file, `${JSON.stringify(record)}\n`, { mode: PRIVATE_FILE });
}

/** Writes a redacted file under `crashes/`, where only the newest are kept, and returns its path. */
export function writeCrashDump(stateDir: string, subject: string, details: string): string {
  const folder = path.join(stateDir, 'crashes');
  const at = new Date().toISOString();
  const file = path.join(folder, `${at}-${subject}.txt`.replace(/[^\w.-]/g, '-'));
  fs.mkdirSync(folder, PRIVATE_DIR);
  const head = `${subject} at ${at}\nNode ${process.version} on ${process.platform}-${process.arch}`;
  fs.writeFileSync(file, `${head}\n\n${redact(details)}\n`, { mode: PRIVATE_FILE });
  for (const old of fs.readdirSync(folder).sort().slice(0, -DUMPS_KEPT))
    fs.rmSync(path.join(folder, old), { force: true });
  return file;
}
