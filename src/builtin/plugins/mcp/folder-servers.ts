import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { createHash } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { describeIssue } from '../../../config/issues';
import { serverKeys, type McpOptions, type McpServerDefinition } from '../../../config/mcp';
import type { PermissionQuestion } from '../../../permissions/action';
import { codeOf, messageOf } from '../../../system/errors';
import { isRecord } from '../../../system/json';
import { readText } from '../../../system/text';
import type { Workspace } from '../../workplace';

/** Of two servers with one name, the earlier file's counts. */
const FILES = ['.mcp.json', '.vscode/mcp.json'];

/** Other tools' keys are passed over. `timeout` is among them, since they disagree on its unit. */
const entry = z.object({
  ...serverKeys,
  env: z.record(z.string(), z.coerce.string()).optional(),
  enabled: z.boolean().optional(),
  disabled: z.boolean().optional(),
});

/** A server that the repository defines. It starts only once `question` is allowed. */
export interface FolderServer {
  name: string;
  definition: McpServerDefinition;
  question: PermissionQuestion;
  /** What "always" is stored under. It changes with the definition. */
  consent: string;
}

/** The enabled servers of a trusted folder, but for those that `options` define. `warn` is told of each broken one. */
export async function folderServers(
  { workspace }: { workspace?: Pick<Workspace, 'folder' | 'trusted'> },
  options: McpOptions,
  warn: (message: string) => void,
): Promise<FolderServer[]> {
  if (!workspace || options.folderServers === false) return [];
  const found = new Map<string, FolderServer>();
  for (const file of FILES) {
    const entries = await entriesOf(path.join(workspace.folder, file)).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') warn(`${file} is left out: ${messageOf(error)}`);
      return [];
    });
    if (entries.length > 0 && !workspace.trusted()) {
      warn(`The MCP servers of ${file} are left out until you trust this folder with "cadre trust".`);
      continue;
    }
    for (const [name, value] of entries) {
      if (found.has(name) || Object.hasOwn(options.servers ?? {}, name)) continue;
      const { data, error } = entry.safeParse(value, { reportInput: true });
      if (!data) {
        const faults = error.issues.map((issue) => describeIssue(issue, entry));
        warn(`The MCP server "${name}" of ${file} is left out: ${faults.join(' ')}`);
        continue;
      }
      const { enabled, disabled, ...definition } = data;
      if (definition.enable ?? enabled ?? !disabled) found.set(name, offer(name, definition, file));
    }
  }
  return [...found.values()];
}

async function entriesOf(file: string): Promise<[string, unknown][]> {
  const text = await readText(file);
  const errors: ParseError[] = [];
  const content: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    throw new Error(`it is not JSON (${printParseErrorCode(error.error)} in line ${line}).`);
  }
  if (!isRecord(content)) return [];
  return [content.mcpServers, content.servers].flatMap((servers) => (isRecord(servers) ? Object.entries(servers) : []));
}

function offer(name: string, definition: McpServerDefinition, file: string): FolderServer {
  const detail = JSON.stringify(definition, null, 2);
  const consent = `MCP server ${name} (${createHash('sha256').update(detail).digest('hex').slice(0, 16)})`;
  const needsConsent = `The repository's ${file} defines this server, which acts with your rights.`;
  const action = { kind: 'tool', name: consent, needsConsent } as const;
  return { name, definition, consent, question: { title: `Start the MCP server "${name}"`, action, detail } };
}
