import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { imageTypeOf, MAX_IMAGE_BYTES } from '../builtin/images';
import type { ToolImage } from '../builtin/tool';
import { Refusal } from '../operations/refusal';
import { unlessMissing } from '../store/files';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import type { Attachment } from './mail';

/** A prompt must fit ACP's 32 MB as base64, and a provider's request with the history around it. */
const MAIL_LIMIT = { images: 10, bytes: 12_000_000 };

/** How each type's files begin, in hex. A provider refuses an image whose stated type is wrong. */
const SIGNATURES = { png: /^89504e47/, jpg: /^ffd8ff/, gif: /^47494638/, webp: /^52494646.{8}57454250/ };

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** The images that a person has given one agent. Each is a file, so mail and the chat hold only its path. */
export class PastedImages {
  readonly folder: string;

  constructor(stateDir: string, key: number) {
    this.folder = path.join(stateDir, 'agents', String(key), 'images');
  }

  /** Returns its path. */
  async store(bytes: Buffer): Promise<string> {
    const start = bytes.toString('hex', 0, 12);
    const [extension] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start)) ?? [];
    if (!extension) throw new Refusal('That is not a PNG, JPEG, GIF or WebP image.');
    if (bytes.length > MAX_IMAGE_BYTES) {
      throw new Refusal(
        `The image has ${megabytes(bytes.length)}, and models take ${megabytes(MAX_IMAGE_BYTES)}. Crop or shrink it.`,
      );
    }
    const hash = createHash('sha256').update(bytes).digest('hex').slice(0, 16);
    const file = path.join(this.folder, `pasted-${hash}.${extension}`);
    await fs.mkdir(this.folder, PRIVATE_DIR);
    await fs.writeFile(file, bytes, { mode: PRIVATE_FILE, flush: true });
    return file;
  }

  holds(file: string): boolean {
    return path.dirname(file) === this.folder;
  }

  /** Absent if the file is not one of these, or has been deleted. */
  async read(file: string): Promise<ToolImage | undefined> {
    const mimeType = this.holds(file) ? imageTypeOf(file) : undefined;
    if (!mimeType) return undefined;
    const data = await unlessMissing<string | undefined>(fs.readFile(file, 'base64'), undefined);
    return data === undefined ? undefined : { mimeType, data };
  }

  /** Refuses more of them than one mail can carry. */
  async admit(attachments: Attachment[]): Promise<void> {
    const files = attachments.filter((attachment) => this.holds(attachment.path));
    if (files.length > MAIL_LIMIT.images)
      throw new Refusal(`A message may have ${MAIL_LIMIT.images} images. Send the others in another.`);
    const stats = await Promise.all(
      files.map((file) => unlessMissing<{ size: number }>(fs.stat(file.path), { size: 0 })),
    );
    const bytes = stats.reduce((sum, { size }) => sum + size, 0);
    if (bytes > MAIL_LIMIT.bytes) {
      throw new Refusal(
        `These images have ${megabytes(bytes)}, and a message may have ${megabytes(MAIL_LIMIT.bytes)}. Send some in another.`,
      );
    }
  }
}
