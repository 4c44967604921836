import type { Lifecycle, ObjectRef, Why } from '#contracts';
import { describe, isContainer } from '#ownership';
import type { Life } from './life.js';
import type { ObjectRecord } from './object-record.js';
import { toSecond } from './summary.js';

/** One plan can hold a name in several namespaces, but is in one cluster. */
export const restoreCommand = (
  plan: string,
  { kind, namespace, name }: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>,
): string[] => [
  ...['gleaner', 'restore', plan, '--only', `${kind}/${name}`],
  ...(namespace === undefined ? [] : ['-n', namespace]),
];

/** How to bring a deleted object back, or why there is no way. */
export function restoreFor(
  { trail, incarnations, restorableOwners = [] }: ObjectRecord,
  life: Life,
  { fate, deletion }: Lifecycle,
): Why['restore'] {
  if (!deletion) return undefined;
  const { kind, uid } = life.object;
  const restorable = life.backups.filter((each) => each.restorable);
  const backup = restorable.find(({ plan }) => plan === deletion.plan) ?? restorable[0];
  if (!backup) {
    const unstuck = trail.findLast(({ action, outcome }) => action === 'Unstick' && outcome === 'Done')?.unstick;
    if (unstuck)
      return {
        command: ['gleaner', 'restore', unstuck.id],
        message: 'It was backed up when its finalizer was removed. That backup lasts as long as --keep-backups says.',
      };
    if (restorableOwners.includes(uid))
      return {
        command: ['gleaner', 'restore', '--owner', uid, '--with-owner'],
        message: 'It has a backup as an owner, and can come back with the dependents that Gleaner deleted.',
      };
    if (deletion.by === 'Other') return { message: 'There is no backup: Gleaner backs up only what it deletes.' };
    if (life.backups.some(({ plan }) => plan === deletion.plan))
      return { message: "It has a backup, which can be restored once the deletion's outcome is recorded." };
    const missed = deletion.container ? ", or it was not in its container's" : '';
    return { message: `There is no backup: it has expired (--keep-backups)${missed}.` };
  }

  const container = life.containers.find(
    ({ object }) => object.uid === backup.target && object.uid !== uid && isContainer(object.kind),
  );
  const done = trail.findLast(({ action, outcome }) => action === 'Restore' && outcome === 'Done');
  const last = incarnations.at(-1);
  const taken = last && last !== life && last.version && !last.gone && last.forgottenAt === undefined;
  const words = [
    done ? `${done.actor} restored it at ${toSecond(done.time)}.` : 'It has a backup.',
    container && `Its ${describe(container.object)} comes back too, without its other contents.`,
    isContainer(kind) && 'Its contents come back with it.',
    restorableOwners.some((owner) => owner !== uid) &&
      'A restore of the plan can bring back its owner too (--with-owner).',
    fate === 'BeingDeleted' && 'It can come back only once it is gone.',
    taken && 'Another object has its name, and a restore never overwrites.',
  ];
  return {
    command: restoreCommand(backup.plan, life.object),
    message: words.filter(Boolean).join(' '),
  };
}
