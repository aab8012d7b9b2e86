import { permissionOf } from '../config/backends';
import type { Asker } from '../permissions/gate';
import { realPath } from '../system/paths';
import { ancestry } from './hierarchy';
import type { Member } from './member';
import type { Org } from './org';

/** An agent as the gate sees it. The policies are worked out at each request, so changed settings count at once. */
export function askerFor(org: Org, { agent, workdir }: Member): Asker {
  const { folder, settings } = org.services;
  return {
    key: agent.key,
    place: { folder, workdir, resolve: realPath },
    policies() {
      const { permissions, backends } = settings.current;
      return ancestry(org.state, agent).map((link) => ({
        ...permissions,
        default: permissionOf(backends[org.roster.backendOf(link) ?? '']) ?? permissions.default,
      }));
    },
  };
}
