import type { Problem } from '../../config/problem';

// `folder` is a workspace folder's URI. Commands take these nodes as their argument.

export interface FolderNode {
  kind: 'folder';
  folder: string;
}

export interface AgentNode {
  kind: 'agent';
  folder: string;
  agent: number;
}

export interface RunNode {
  kind: 'run';
  folder: string;
  run: string;
}

export interface ProblemNode {
  kind: 'problem';
  folder: string;
  problem: Problem;
}

export type TreeNode = FolderNode | AgentNode | RunNode | ProblemNode;
