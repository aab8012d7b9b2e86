import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';

/**
 * Asks VS Code to draw a tree again. VS Code queues every request and draws the whole tree for each, so a busy window would
 * fall ever further behind. A request that is still waiting will see the latest rows, so no other is made until it has.
 */
export class Redraws implements Disposable {
  private readonly emitter = new vscode.EventEmitter<undefined>();
  readonly event = this.emitter.event;
  private isWaiting = false;

  request(): void {
    if (this.isWaiting) return;
    this.isWaiting = true;
    this.emitter.fire(undefined);
  }

  /** Call it whenever VS Code asks for the top rows. */
  onDraw(): void {
    this.isWaiting = false;
  }

  dispose(): void {
    this.emitter.dispose();
  }
}
