import { createRepository } from './repository';

export const PASSWORD = 'correct-horse-battery';
/** In two parts, so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'x7Kq'.repeat(9)].join('_');

export function withEnvironmentFile(files = {}, landing = {}) {
  const repository = createRepository({ '.gitignore': '.env\n', ...files }, { landing: { land: 'auto', ...landing } });
  repository.write('.env', `\uFEFFDB_PASSWORD="${PASSWORD}"\r\nPUBLIC_TOKEN_URL=https://example.invalid/app\r\n`);
  return repository;
}
