import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import type { Views } from '../commands/targets';

export function registerReview(views: Views): Disposable {
  return vscode.Disposable.from(views.log);
}
