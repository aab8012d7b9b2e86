import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { newTag } from './tags';

const FOLDER_PREFIX = 'cadre-io-';
/** Leaves room for our own part in the 104 bytes that macOS allows a socket's path. */
const MAX_TMPDIR_BYTES = 75;

/** A place to listen that only this user can reach. */
export function newAddress(): string {
  if (process.platform === 'win32') return `\\\\.\\pipe\\${FOLDER_PREFIX}${newTag()}`;
  return path.join(newSocketFolder(FOLDER_PREFIX), 'socket');
}

/** A private temporary folder, with a path that is short enough for the sockets in it. */
export function newSocketFolder(prefix: string, room = MAX_TMPDIR_BYTES): string {
  const usable = Buffer.byteLength(os.tmpdir()) <= room && fs.existsSync(os.tmpdir());
  return fs.mkdtempSync(path.resolve(usable ? os.tmpdir() : '/tmp', prefix));
}

/** Systems clear their temporary folder of old files, also under a window that is still open. */
export function addressExists(address: string): boolean {
  return process.platform === 'win32' || fs.existsSync(address);
}

export function removeAddress(address: string): void {
  const folder = path.dirname(address);
  if (path.basename(folder).startsWith(FOLDER_PREFIX)) fs.rmSync(folder, { recursive: true, force: true });
}
