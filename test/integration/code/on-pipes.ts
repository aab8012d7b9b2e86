// Prints what execute_bash answers in a process that cannot load node-pty.
import { until } from '../../support/until';
import { closeRigs, codeRig } from './rig';

async function main() {
  const { bash, terminal } = await codeRig();
  const texts = [(await bash('mkdir sub; cd sub; export A=1; test -t 1 || printf "a\\tb\\n" >&2; exit 3')).text];
  texts.push((await bash('echo $A ${PWD##*/}')).text);
  await bash('read -r word; echo "got $word"; sleep 600', 0.01);
  await bash('yes');
  await until('the answer', () => terminal.scrollback.includes('got yes'));
  let { text } = await bash('C-c');
  while (text.includes('Exit code -1')) ({ text } = await bash(''));
  console.log(JSON.stringify([...texts, text]));
}

void main().finally(closeRigs);
