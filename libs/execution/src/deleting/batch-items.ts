import { GLEANER_ACTOR, type KindInfo, type KubeObject, type ObjectRef, digestOf, messageOf } from '#contracts';
import { kindNamed, refOf, uidOf } from '#ownership';
import type { Backup, Deletion, PendingItem, RunningPlan } from '#store';
import type { BackupCipher } from '#runtime';
import type { ReachedCluster } from '../live-source.js';
import type { Intended, Outcome, Result } from './ledger.js';

/** One object of one plan. */
export interface BatchItem extends Omit<PendingItem, 'plan'> {
  readonly plan: RunningPlan;
}

/** An item whose object was read from the cluster, and still exists. */
export interface ReadItem extends BatchItem {
  readonly info: KindInfo;
  readonly raw: KubeObject;
}

function entryOf(item: BatchItem): Deletion {
  const { plan } = item;
  const recorded = item.wanted ? item.recorded : undefined;
  return {
    actor: GLEANER_ACTOR,
    action: 'Delete',
    cluster: item.fact.cluster,
    object: refOf(item.fact),
    owners: [...(recorded?.owners ?? [plan.owner])],
    policy: plan.policy,
    policyDigest: plan.policyDigest,
    plan: plan.id,
    reason: plan.cause,
    message: recorded?.message,
    approvedBy: plan.approvedBy,
  };
}

export const resultOf = (item: BatchItem, outcome: Outcome, more: Partial<Deletion> = {}): Result => ({
  entry: { ...entryOf(item), ...more },
  outcome,
  item: { id: item.fact.id, loss: item.plan.loss },
});

export type Lookup =
  { readonly info: KindInfo; readonly raw: KubeObject } | { readonly outcome: Outcome; readonly message: string };

/** Checks whether an object still exists. One that is terminating counts as gone. With `listed`, no request is needed. */
export async function lookUp(
  { client, catalogue }: ReachedCluster,
  object: ObjectRef,
  listed?: KubeObject,
): Promise<Lookup> {
  const info = kindNamed(catalogue, object.kind);
  if (!info || info.removed) return { outcome: 'Refused', message: `the cluster no longer serves ${object.kind}` };
  try {
    const raw = listed ?? (await client.get(info, object.namespace, object.name, { metadataOnly: false }));
    if (!raw) return { outcome: 'AlreadyGone', message: 'it was gone' };
    if (uidOf(raw) !== object.uid)
      return {
        outcome: 'AlreadyGone',
        message: `it was gone; another object (${uidOf(raw)}) has its name now, and was left alone`,
      };
    return raw.metadata.deletionTimestamp
      ? { outcome: 'AlreadyGone', message: 'it was being deleted already' }
      : { info, raw };
  } catch (error) {
    return { outcome: 'Failed', message: messageOf(error) };
  }
}

/** Reads an item's whole object, or returns the reason why it will not be deleted. */
export async function readItem(
  reached: ReachedCluster,
  item: BatchItem,
  listed: ReadonlyMap<string, KubeObject>,
): Promise<ReadItem | Result> {
  const { fact, wanted, recorded } = item;
  const look = await lookUp(reached, refOf(fact), listed.get(fact.object.metadata.uid));
  if ('outcome' in look) return resultOf(item, look.outcome, { message: look.message });
  if (!wanted)
    return resultOf(item, 'Refused', {
      reason: recorded?.reason ?? item.plan.cause,
      message: `its verdict changed after the plan had started: ${recorded?.message ?? 'the policy no longer applies to it'}`,
    });
  return { ...item, ...look };
}

/** The encrypted backup of an item's object, or of something that it takes along. */
export function backupOf(
  cipher: BackupCipher,
  { plan, fact, raw: root }: ReadItem,
  kind: string,
  raw: KubeObject,
): Backup {
  const { namespace, name, ownerReferences } = raw.metadata;
  const object = { cluster: fact.cluster, kind, namespace, name, uid: uidOf(raw) };
  const parents = ownerReferences?.map((reference) => reference.uid) ?? [];
  return { ...object, plan: plan.id, target: uidOf(root), parents, ...cipher.seal(object, raw) };
}

export function intentFor(cipher: BackupCipher, item: ReadItem, sender: string): Intended {
  const { info, raw } = item;
  return {
    intent: { entry: entryOf(item), version: digestOf([[uidOf(raw), raw.metadata.resourceVersion]]), sender },
    backups: [backupOf(cipher, item, info.kind, raw)],
  };
}
