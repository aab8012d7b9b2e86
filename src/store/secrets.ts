import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from './files';
import { PRIVATE_DIR, PRIVATE_FILE } from './layout';

/** The name, in the editor's secret storage, of the key that seals these secrets. */
export const SEALING_KEY = 'sealingKey';

const CIPHER = 'aes-256-gcm';
const [IV_BYTES, TAG_BYTES] = [12, 16];

export function newSealingKey(): string {
  return randomBytes(32).toString('base64');
}

/**
 * Secrets that Cadre itself renews. A background controller cannot write to the editor's secret storage, so that holds a
 * key, and each secret is a file that is sealed with it. A host with no such storage has only the file's permissions.
 */
export class SecretStore {
  constructor(
    private readonly home: string,
    private readonly host: { secret?(name: string): Promise<string | undefined> } = {},
  ) {}

  async get(name: string): Promise<string | undefined> {
    const read = (kind: 'sealed' | 'plain') => unlessMissing(fs.readFile(this.fileOf(name, kind)), undefined);
    const [plain, sealed] = await Promise.all([read('plain'), read('sealed')]);
    const key = sealed && (await this.key());
    return (key && unseal(sealed, key)) ?? plain?.toString();
  }

  /** A `renewal` of a secret that the command line stored stays readable for the command line. */
  async set(name: string, value: string, { isRenewal = false } = {}): Promise<void> {
    const isSealed = await unlessMissing(fs.stat(this.fileOf(name, 'sealed')), undefined);
    const key = isRenewal && !isSealed ? undefined : await this.key();
    const file = this.fileOf(name, key ? 'sealed' : 'plain');
    const draft = `${file}.${randomBytes(6).toString('hex')}`;
    await fs.mkdir(path.dirname(file), PRIVATE_DIR);
    await fs.writeFile(draft, key ? seal(value, key) : value, { mode: PRIVATE_FILE, flush: true });
    await fs.rename(draft, file);
    // A window would go on using the older one.
    if (!key && !isRenewal) await fs.rm(this.fileOf(name, 'sealed'), { force: true });
  }

  async delete(name: string): Promise<void> {
    for (const kind of ['sealed', 'plain'] as const) await fs.rm(this.fileOf(name, kind), { force: true });
  }

  private async key(): Promise<Buffer | undefined> {
    const key = await this.host.secret?.(SEALING_KEY);
    return key === undefined ? undefined : Buffer.from(key, 'base64');
  }

  private fileOf(name: string, kind: 'sealed' | 'plain'): string {
    return path.join(this.home, 'secrets', `${createHash('sha256').update(name).digest('hex').slice(0, 32)}.${kind}`);
  }
}

function seal(text: string, key: Buffer): Buffer {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]);
}

function unseal(bytes: Buffer, key: Buffer): string | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    // It was sealed in another editor, or is damaged.
    return undefined;
  }
}
