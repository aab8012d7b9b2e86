import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import type { TreeMember } from '../child';

const TIMEOUT_MS = 20_000;

/** It holds no double quote, which Windows PowerShell would lose. */
export const LIST_PROCESSES = `[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object {
  $started = ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds()
  '{0} {1} {2} {3}' -f $_.ProcessId, $_.ParentProcessId, $started, ([string]$_.CommandLine -replace '\\s', ' ')
}`;

export function systemProgram(...names: string[]): string {
  return path.win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', ...names);
}

/**
 * A running process with its descendants, which is all that ending its tree would end. Undefined if Windows does not
 * tell. It takes about a second, so the guard does not do it: on Windows it carries the output of all its children.
 */
export function windowsTree(root: number): Promise<TreeMember[] | undefined> {
  const powershell = systemProgram('WindowsPowerShell', 'v1.0', 'powershell.exe');
  const options = { timeout: TIMEOUT_MS, maxBuffer: Infinity, windowsHide: true };
  return promisify(execFile)(powershell, ['-NoProfile', '-NonInteractive', '-Command', LIST_PROCESSES], options).then(
    ({ stdout }) => treeIn(stdout, root),
    () => undefined,
  );
}

/** `listing` is what `LIST_PROCESSES` prints. Windows has no process groups, so each process is given one of its own. */
export function treeIn(listing: string, root: number): TreeMember[] | undefined {
  const all = [...listing.matchAll(/^(\d+) (\d+) (\d+) (.*)/gm)].map(([, pid, parent, started, line = '']) => ({
    ...{ pid: Number(pid), parent: Number(parent), group: Number(pid) },
    ...{ started: Number(started), commandLine: line.trim() },
  }));
  const tree = new Set(all.filter(({ pid }) => pid === root));
  // A process keeps the number of a parent that has ended, and a later one may have been given that number.
  for (const { pid, started } of tree)
    for (const each of all) if (each.parent === pid && each.started >= started) tree.add(each);
  // A console host comes and goes with the program that it serves.
  return tree.size > 0 ? [...tree].filter(({ commandLine }) => !/\\conhost\.exe\b/i.test(commandLine)) : undefined;
}
