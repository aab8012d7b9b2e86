import type { SyntaxNode, Word } from 'unbash';

const NUMBER = /^ *-?\d+ *$/;
/** Programs heed variables with upper-case names, and these few others. */
const HEEDED_VARIABLE = /^[^a-z]+$|^(?:c?d|f)?path$|_proxy$|^npm_/;
const ARITHMETIC_TEST = /^-(?:eq|ne|lt|le|gt|ge)$/;

/** Whether syntax that is not a command can set a variable that changes what later commands do. */
export function setsVariable(node: SyntaxNode): boolean {
  if (node.type === 'For' || node.type === 'Select') return HEEDED_VARIABLE.test(node.name.value);
  if (node.type === 'FileDescriptorVariable') return HEEDED_VARIABLE.test(node.name);
  return node.type === 'Default' && node.operator.endsWith('=');
}

/** Whether Bash evaluates a variable's value here. A value such as `a[$(command)]` then runs its command. */
export function evaluatesValue(node: SyntaxNode): boolean {
  const varies = (word: Word | undefined): boolean => word !== undefined && !NUMBER.test(word.value);
  switch (node.type) {
    case 'ArithmeticWord':
      return !NUMBER.test(node.value);
    case 'ArithmeticCommandExpansion':
    case 'Transform':
    case 'Unknown':
      return true;
    case 'ParameterExpansion':
      return node.prefix === '!' || (varies(node.index) && !/^[@*]$/.test(node.index?.value ?? ''));
    case 'Slice':
      return varies(node.offset) || varies(node.length);
    case 'TestBinary':
      return ARITHMETIC_TEST.test(node.operator) && (varies(node.left) || varies(node.right));
    case 'TestUnary':
      return node.operator === '-v' && !/^\w+$/.test(node.operand.value);
    default:
      return false;
  }
}

/** Whether fixed text holds what would be a command, were it evaluated. */
export function holdsSubstitution(node: SyntaxNode): boolean {
  const fixed = node.type === 'Literal' || node.type === 'SingleQuoted' || node.type === 'AnsiCQuoted';
  return (fixed || (node.type === 'Word' && !node.parts)) && /\$\(|`/.test(node.value);
}
