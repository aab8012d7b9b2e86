import * as vscode from 'vscode';
import type { StateLook, Tone } from '../wording';

const COLORS: Record<Tone, string> = {
  info: 'progressBar.background',
  warning: 'list.warningForeground',
  error: 'list.errorForeground',
  success: 'charts.green',
};

export function stateIcon({ icon, tone }: StateLook): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon === 'loading' ? 'loading~spin' : icon, tone && new vscode.ThemeColor(COLORS[tone]));
}
