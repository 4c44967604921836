// Two teams in one Gleaner. The shop has the namespaces `shop-*` of the cluster `main`. Every name that it must never
// learn has the word `classified` in it, and so has the second cluster, which is a copy of the first.
import { approvePlans, pause, requestRestore, requestUnstick, snoozePlans } from '#store';
import { CLUSTER_ROLE, TEAM } from '../support/fixtures.js';
import { finish } from '../support/restoring.js';
import { referenceTo } from '../support/rig.js';

export const OTHER_CLUSTER = 'classified-cluster';

export const policyOf = (name, spec) => ({
  apiVersion: 'gleaner.dev/v1alpha1',
  kind: 'OwnershipPolicy',
  metadata: { name },
  spec: { mode: 'Approve', grace: '0s', dependents: { kinds: ['ConfigMap'] }, ...spec },
});

export const TEAMS = policyOf('teams', {
  dependents: { kinds: ['ConfigMap', 'Namespace', CLUSTER_ROLE] },
  owners: [{ kind: TEAM, name: { label: 'team' }, backup: true }],
  keepIfUsedBy: [
    {
      kind: 'Secret',
      namespace: '*',
      picks: `'uses' in owner.metadata.labels && owner.metadata.labels.uses == object.metadata.name`,
    },
  ],
});

export const COPIES = policyOf('copies', {
  owners: [{ kind: 'ConfigMap', name: { label: 'of' }, namespace: { label: 'in' } }],
});

/** Makes the planner hear of everything twice: the second time from the other cluster, with the same UIDs. */
function copyCluster(rig) {
  const { take, worker } = rig;
  const accept = worker.accept.bind(worker);
  worker.accept = (command) => command.data.cluster === 'main' && accept(command);
  const copyOf = (each) => JSON.parse(JSON.stringify(each).replaceAll('"main"', `"${OTHER_CLUSTER}"`));
  rig.take = (messages) => take([...messages, ...messages.map(copyOf)]);
}

/** Gives the objects, the plans in `main` by their owners' names, and some requests that an admin has made. */
export async function plantTeams(rig) {
  const { k } = rig;
  const [teams, made] = [{}, {}];
  const make = async (kind, id, fields) => (made[id] = await k.make(kind, id, fields));
  const of = async (team, kind, id, fields) => {
    teams[team] ??= await k.make(TEAM, team);
    return make(kind, id, { labels: { team }, ...fields });
  };
  const copy = (id, { namespace, name }) => make('ConfigMap', id, { labels: { of: name, in: namespace } });
  const under = (owner, name, fields) => make(CLUSTER_ROLE, name, { ownerReferences: [referenceTo(owner)], ...fields });

  // Plans that wait.
  for (const team of ['ours', 'rejected', 'snoozed', 'wanted']) await of(team, 'ConfigMap', `shop-1/${team}`);
  await of('classified-team', 'ConfigMap', 'classified-ns/classified-theirs');
  await of('both', 'ConfigMap', 'shop-1/half');
  await of('both', 'ConfigMap', 'classified-ns/classified-half');
  await under(await of('wide', 'Namespace', 'shop-wide'), 'classified-along');
  await of('growing', 'Namespace', 'shop-growing');
  await of('classified-snoozed', 'ConfigMap', 'classified-ns/classified-asleep');
  // Plans that are done.
  await of('ours-done', 'ConfigMap', 'shop-1/gone');
  await of('both-done', 'ConfigMap', 'shop-1/half-gone');
  await of('both-done', 'ConfigMap', 'classified-ns/classified-half-gone');
  // Objects that something outside keeps.
  await of('kept', 'ConfigMap', 'shop-1/used');
  await make('Secret', 'classified-ns/classified-user', { labels: { uses: 'used' } });
  const keep = { annotations: { 'gleaner.dev/keep': 'true' } };
  await under(await of('kept', 'Namespace', 'shop-kept'), 'classified-marked', keep);
  // Dependents outside, and an owner outside.
  await copy('shop-2/copy', made['shop-1/ours']);
  await copy('classified-ns/classified-copy', made['shop-1/ours']);
  const parent = await make('ConfigMap', 'lender/classified-parent');
  await copy('shop-1/borrowed', await make('ConfigMap', 'lender/source', { ownerReferences: [referenceTo(parent)] }));
  await copy('shop-1/lost', await make('ConfigMap', 'lender/former', { ownerReferences: [referenceTo(parent)] }));

  copyCluster(rig);
  await rig.start(TEAMS, COPIES);
  for (const owner of [...Object.values(teams), parent, made['lender/former']]) await rig.remove(owner);
  await rig.plan();
  const plans = Object.fromEntries((await rig.plans({ cluster: 'main' })).map(({ id, owner }) => [owner.name, id]));

  const named = (...names) => ({ plans: names.map((name) => ({ id: plans[name] })) });
  await rig.decide(approvePlans, named('ours-done', 'both-done'));
  await rig.decide(snoozePlans, { ...named('classified-snoozed'), for: '1h' });
  await rig.judge();
  await rig.execute();
  for (const id of ['shop-1/gone', 'shop-1/half-gone', 'classified-ns/classified-half-gone'])
    await rig.seen(made[id], 'deleted');
  await rig.plan();

  const restore = await rig.decide(requestRestore, { plans: [plans['both-done']], dryRun: true });
  await finish(rig, restore);
  const { kind, namespace, name } = made['classified-ns/classified-theirs'];
  const stuck = { cluster: 'main', kind, namespace, name, finalizer: 'a/b', reason: 'to see', dryRun: true };
  const { id: unstick } = await rig.decide(requestUnstick, stuck);
  await rig.decide(pause, { cluster: OTHER_CLUSTER, reason: 'classified work' });
  return { made, teams, plans, restore, unstick };
}
