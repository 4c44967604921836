import { CONFIG_MAP, PROJECT, TEAM } from './api-server.js';

export const SPARED = 'spared';

/** Each link reads its owner's name from a label of its own, so an object falls under one policy. */
export const FAMILIES = {
  plain: { links: [{ label: 'plain', kind: TEAM }] },
  purge: { links: [{ label: 'purge', kind: TEAM, successor: 'Purge' }] },
  remote: { links: [{ label: 'remote', kind: TEAM, cluster: 'hub' }] },
  all: {
    links: [
      { label: 'all-team', kind: TEAM },
      { label: 'all-project', kind: PROJECT },
    ],
  },
  any: {
    deleteWhen: 'AnyOwnerGone',
    links: [
      { label: 'any-team', kind: TEAM, cluster: 'hub' },
      { label: 'any-project', kind: PROJECT },
    ],
  },
};

export function policyOf(name, { mode = 'Enforce', grace = '0s', spare = false } = {}) {
  const { links, deleteWhen = 'AllOwnersGone' } = FAMILIES[name];
  const spec = {
    mode,
    grace,
    deleteWhen,
    dependents: { kinds: [CONFIG_MAP], ...(spare && { excludeNamespaces: [SPARED] }) },
    owners: links.map(({ label, ...link }) => ({ ...link, name: { label } })),
    // The histories of a run would otherwise hold each other up.
    budget: { deletions: 1_000_000, owners: 1_000_000, per: '1h' },
  };
  return {
    document: { apiVersion: 'gleaner.dev/v1alpha1', kind: 'OwnershipPolicy', metadata: { name }, spec },
    implied: false,
  };
}

export const randomEdit = (random) => ({
  mode: random.weighted({ Enforce: 6, Audit: 1, Approve: 1 }),
  grace: random.pick(['0s', '0s', '2s', '6s']),
  spare: random.chance(0.3),
});
