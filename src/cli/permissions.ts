import { Option, type Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import { describeWish } from '../permissions/describe';
import { finish } from './command';
import { callAndShow } from './operations';
import { print, printJson } from './output';
import { askPerson, canPrompt } from './prompt';
import { answersIn } from './questions';
import { interruptionSignal, reportInterrupted, EXIT, withController, type Flags } from './session';

export function addPermissionCommands(program: Command): void {
  program
    .command('approve')
    .description('answer a permission request, or list those that wait')
    .argument('[id]', 'the request to allow, or to refuse with --deny')
    .addOption(new Option('--always', 'allow the same action from now on').conflicts('deny'))
    .option('--deny [reason]', 'refuse, and tell the agent why')
    .action((id: string | undefined, { always, deny }: { always?: true; deny?: string | true }) =>
      finish(program, (flags) => {
        if (id === undefined && (always ?? deny) !== undefined)
          throw new Refusal('Name the request first: cadre approve ID --always');
        if (id === undefined) return callAndShow(flags, 'list_requests', {}, requestsText);
        const answer = deny !== undefined ? 'deny' : always ? 'always' : 'once';
        const reason = typeof deny === 'string' ? deny : undefined;
        return callAndShow(
          flags,
          'answer_request',
          { id, answer, reason },
          ({ status }) => `Request ${id} is ${status}.`,
        );
      }),
    );

  program
    .command('answer')
    .description("answer an agent's question, or list what waits")
    .argument('[id]', 'the question to answer')
    .argument(
      '[answers...]',
      'each as NAME=VALUE, or in the order of the fields; in a terminal, leave them out to be asked',
    )
    .option('--decline', 'let the agent go on without an answer')
    .action((id: string | undefined, words: string[], { decline }: { decline?: true }) =>
      finish(program, (flags) => {
        if (id === undefined && decline) throw new Refusal('Name the question first: cadre answer ID --decline');
        return id === undefined
          ? callAndShow(flags, 'list_requests', {}, requestsText)
          : answerQuestion(id, words, decline, flags);
      }),
    );

  program
    .command('trust')
    .description(
      "let this folder's settings loosen permissions and define commands, and let agents load their configuration from it",
    )
    .option('--revoke', 'stop trusting it')
    .action(({ revoke }: { revoke?: true }) =>
      finish(program, (flags) =>
        // The folder's warning is about the trust that this command changes.
        callAndShow(
          { ...flags, quiet: true },
          'trust_folder',
          { trusted: !revoke },
          ({ trusted, isTrustedByEditor }) =>
            isTrustedByEditor
              ? 'The command line no longer trusts this folder. VS Code still does, until you run "Manage Workspace Trust" there.'
              : `This folder is ${trusted ? '' : 'not '}trusted.`,
        ),
      ),
    );
}

function answerQuestion(id: string, words: string[], decline: boolean | undefined, flags: Flags): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const request = (await client.call('list_requests', {})).requests.find((each) => each.id === id);
    if (!request) throw new Refusal(`Question ${id} is not waiting: it was answered or withdrawn.`);
    const { action, agent_name } = request;
    if (action.kind !== 'question') throw new Refusal(`${id} is a permission request. Use "cadre approve ${id}".`);
    const reply = decline
      ? ({ answer: 'deny' } as const)
      : words.length === 0 && canPrompt()
        ? await askPerson(agent_name, request, interruptionSignal()).catch(() => undefined)
        : ({ answer: 'once', answers: answersIn(words, action.fields) } as const);
    if (!reply) return reportInterrupted(flags);
    const result = await client.call('answer_request', { id, ...reply });
    if (flags.json) printJson(result);
    else print(`Question ${id} is ${reply.answer === 'deny' ? 'declined' : 'answered'}.`);
    return EXIT.success;
  });
}

function requestsText({ requests }: OutputOf<'list_requests'>): string {
  const lines = requests.map((request) => `${request.id}  ${request.agent_name} wants to ${describeWish(request)}`);
  if (requests.some(({ action }) => action.kind === 'question'))
    lines.push('To answer a question: cadre answer ID NAME=VALUE…');
  return lines.join('\n') || 'No request is waiting.';
}
