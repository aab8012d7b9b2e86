import { Option, type Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import { describeWish } from '../permissions/describe';
import { finish } from './command';
import { callAndShow } from './operations';

export function addPermissionCommands(program: Command): void {
  program
    .command('approve')
    .description('answer a permission request, or list those that wait')
    .argument('[id]')
    .addOption(new Option('--always', 'allow the same from now on').conflicts('deny'))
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
    .command('trust')
    .description("let this folder's .cadre/ loosen permissions, define backends and replace prompts")
    .option('--revoke', 'stop trusting it')
    .action(({ revoke }: { revoke?: true }) =>
      finish(program, (flags) =>
        callAndShow(
          flags,
          'trust_folder',
          { trusted: !revoke },
          () => `This folder is ${revoke ? 'not ' : ''}trusted.`,
        ),
      ),
    );
}

function requestsText({ requests }: OutputOf<'list_requests'>): string {
  const lines = requests.map((request) => `${request.id}  ${request.agent_name} wants to ${describeWish(request)}`);
  return lines.join('\n') || 'No request is waiting.';
}
