import os from 'node:os';
import * as vscode from 'vscode';
import { consented } from '../questions';

const QUESTIONS = { Install: 'Install it now?', 'Sign In': 'Sign in now?' };

/** Asks, then runs a shell line as a task, so that the user sees it and can answer it. Resolves to whether it succeeded. */
export async function runFix(verb: keyof typeof QUESTIONS, commandLine: string): Promise<boolean> {
  await consented(() =>
    vscode.window.showInformationMessage(QUESTIONS[verb], { modal: true, detail: commandLine }, verb),
  );
  const execution = new vscode.ShellExecution(commandLine, { cwd: os.homedir() });
  const task = new vscode.Task({ type: 'shell' }, vscode.TaskScope.Workspace, commandLine, 'Cadre', execution);
  task.presentationOptions = { focus: true };
  const started = await vscode.tasks.executeTask(task);
  return new Promise((resolve) => {
    const listener = vscode.tasks.onDidEndTaskProcess((ended) => {
      if (ended.execution !== started) return;
      listener.dispose();
      resolve(ended.exitCode === 0);
    });
  });
}
