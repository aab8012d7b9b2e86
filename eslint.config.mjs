import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

export const TYPED_FILES = ['src/**/*.ts', 'webview-ui/**/*.{ts,tsx}'];

/** A folder of `src/` imports only from those after it. */
const LAYERS = [
  'vscode',
  'cli',
  'library',
  'runner',
  'bridges',
  'controller',
  'ea',
  'teams',
  'tasks',
  'execution',
  'agents',
  'remote',
  'chat',
  'changes',
  'backends',
  'builtin',
  'permissions',
  'sandbox',
  'forges',
  'operations',
  'config',
  'store',
  'system',
];

function importDirection(layer, index) {
  const above = [...LAYERS.slice(0, index), 'api', 'extension', 'index'];
  const upward = `^(\\.\\./)+(${above.join('|')})(/|$)`;
  const message = `src/${layer} may import only from ${LAYERS.slice(index + 1).join(', ') || 'itself'}.`;
  const editor = layer === 'vscode' ? [] : [{ name: 'vscode', message: 'Only src/vscode may import the editor.' }];
  return {
    files: [`src/${layer}/**`],
    rules: {
      'no-restricted-imports': ['error', { paths: editor, patterns: [{ regex: upward, message }] }],
      'no-restricted-syntax': [
        'error',
        { selector: `ImportExpression[source.value=/${upward.replaceAll('/', '\\u002F')}/]`, message },
      ],
    },
  };
}

export default defineConfig(
  { ignores: ['**/node_modules', 'dist', 'test-results'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: TYPED_FILES,
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      // It is slow, and the source has no enums.
      '@typescript-eslint/no-unsafe-enum-assignment': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  LAYERS.map(importDirection),
  // The pages and src/ are one program for the compiler, so the DOM's globals would pass for variables in src/.
  {
    files: ['src/**'],
    ignores: ['src/builtin/plugins/gui/browser/elements.ts'],
    rules: {
      'no-restricted-globals': ['error', ...Object.keys(globals.browser).filter((name) => !(name in globals.node))],
    },
  },
  // VS Code documents plain objects as tree items.
  { files: ['src/vscode/tree/**'], rules: { '@typescript-eslint/no-unsafe-class-instance-assignment': 'off' } },
  {
    files: ['webview-ui/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [{ regex: '/src/', allowTypeImports: true, message: 'Pages import only types from src/.' }] },
      ],
    },
  },
  {
    files: ['test/**/*.{ts,mjs}', 'scripts/**/*.ts'],
    extends: [tseslint.configs.recommended],
    languageOptions: { globals: globals.mocha },
  },
);
