// The rules of docs/reference/policies.md, said again over the true history. It imports nothing of Gleaner's.

/** An owner may return this long before the delete is sent, counted from the end of the proof's reading. */
const WINDOW_MS = 2000;
/** The longest that a reading takes on the simulated network. */
const READING_MS = 300;
/** The longest that a simulated watcher takes to see a deletion, if it sees it at all. */
const SIGHT_MS = 5000;
/** When two watchers overlap, the list that takes over may be this much older than the other's last word. */
const HANDOVER_MS = 500;

const secondOf = ({ born }) => Math.floor(born.at / 1000);

export class Oracle {
  #readings = new Map();

  constructor(world, testimony, time) {
    this.world = world;
    this.testimony = testimony;
    this.time = time;
  }

  noteReading(process, cluster, kind, name) {
    const key = `${process.name}/${cluster}/${kind}/${name}`;
    this.#readings.set(key, [...(this.#readings.get(key) ?? []), this.world.moment()]);
  }

  /** The sets that could have been in force when a delete was let go, from `{time, ...}` in order. */
  static inForce(sets, sentAt) {
    return sets.filter((_, i) => (sets[i + 1]?.time ?? Infinity) >= sentAt - WINDOW_MS);
  }

  /** The name of a window that was closed all the while from a deletion's last check, whichever set was in force. */
  closedWindow({ life, sentAt }, sets) {
    const names = sets.flatMap(({ windows }) =>
      [sentAt - WINDOW_MS - READING_MS, sentAt].map((at) =>
        this.time.closedWindow(windows, life, life.history.family, at),
      ),
    );
    return names.every((name) => name === names[0]) ? names[0] : undefined;
  }

  /** Why a deletion was wrong, if it was. `deletion` is `{life, process, sentAt, step}`. */
  objection(deletion, policies) {
    const reasons = policies.map((policy) => this.#objectionUnder(deletion, policy)).filter((each) => each !== null);
    if (reasons.includes(undefined)) return undefined;
    return reasons[0] ?? 'no link applies to it';
  }

  /** Whether a deletion was right only thanks to the window. */
  neededWindow = (deletion, policies) => this.objection({ ...deletion, process: undefined }, policies) !== undefined;

  /** Whether owners that lived when an object was deleted have held it ever since, so that it must be back. */
  isOwnedSinceDeletion(life, policies) {
    const holds = ({ owners, purges }) =>
      !purges && owners.some(({ born, died }) => born.step < life.died.step && !died);
    return policies.some(({ spec }) => {
      const links = this.#linksOf(life, spec);
      if (this.time.mayExpire(life, spec) || this.time.hasUnreadableLifetime(life, spec)) return false;
      return links.length > 0 && (spec.deleteWhen === 'AllOwnersGone' ? links.some(holds) : links.every(holds));
    });
  }

  /** Whether an owner that could hold a deleted object has lived at any time since. */
  hadOwnerSince(life, policies) {
    const could = (purges) => (owner) =>
      !(owner.died?.step < life.died.step) && (!purges || !life.collected || secondOf(life) >= secondOf(owner));
    return policies.some(({ spec }) =>
      this.#countsUse(life, spec)
        ? this.time.wasUsedSinceDeletion(life)
        : this.#linksOf(life, spec).some(({ owners, purges }) => owners.some(could(purges))),
    );
  }

  /** Why an object should have gone by the end of a run, if it should: as an `orphan`, as `expired` or as `unused`. */
  demand(life, policies) {
    if (this.time.staysSnoozed(life)) return undefined;
    return policies.map(({ spec }) => this.#demandUnder(life, spec)).find(Boolean);
  }

  #demandUnder(life, spec) {
    if (this.#shield(life, spec) || this.time.hasUnreadableLifetime(life, spec)) return undefined;
    if (this.#countsUse(life, spec)) return this.time.isUnusedForGood(life) && 'unused';
    const links = this.#linksOf(life, spec);
    const mayBeReleased = links.some(({ owners }) => owners.some(({ orphaning }) => orphaning));
    if (!mayBeReleased && this.time.surelyExpires(life, spec)) return 'expired';
    if (links.length === 0) return undefined;
    const isLost = (link) => this.#surelyLost(life, link);
    return (
      (spec.deleteWhen === 'AllOwnersGone' ? links.every(isLost) : !mayBeReleased && links.some(isLost)) && 'orphan'
    );
  }

  #countsUse({ object: { metadata } }, { unusedFor, dependents }) {
    return (
      unusedFor !== undefined && Object.keys(dependents.selector.matchLabels).every((key) => key in metadata.labels)
    );
  }

  #linksOf({ cluster: home, kind, object: { metadata } }, spec) {
    if (!spec.dependents.kinds.includes(kind)) return [];
    return spec.owners.flatMap(({ kind, cluster = home, name: { label }, successor }) => {
      const name = metadata.labels[label];
      if (!name) return [];
      const server = this.world.servers[cluster];
      const owners = [...server.lives(kind, undefined, name), ...server.lives(kind, metadata.namespace, name)];
      return [{ label, name, owners, purges: successor === 'Purge', key: `${cluster}/${kind}/${name}` }];
    });
  }

  #shield({ object: { metadata } }, spec) {
    if (spec.mode !== 'Enforce') return `its policy is in mode ${spec.mode}`;
    if (spec.dependents.excludeNamespaces?.includes(metadata.namespace)) return 'its namespace is excluded';
    if ((metadata.labels['gleaner.dev/keep'] ?? 'false') !== 'false') return 'it has a keep mark';
    return undefined;
  }

  /** Null where the policy has no say. */
  #objectionUnder(deletion, { spec }) {
    const { life, sentAt } = deletion;
    const links = this.#linksOf(life, spec);
    // One ground is enough.
    const objections = [
      ...(spec.expire?.after.annotation in life.object.metadata.annotations
        ? [this.time.objectionToExpiry(deletion, spec)]
        : []),
      ...(this.#countsUse(life, spec) ? [this.time.objectionToDisuse(deletion, spec)] : []),
      ...(links.length > 0 ? [this.#objectionToLoss(deletion, spec, links)] : []),
    ];
    if (objections.length === 0) return null;
    if (this.time.isSnoozed(life, sentAt)) return 'its keep-until has not passed';
    return this.#shield(life, spec) ?? (objections.includes(undefined) ? undefined : objections.join(', and '));
  }

  #objectionToLoss({ life, process, sentAt, step }, spec, links) {
    const since = sentAt - WINDOW_MS - READING_MS;
    const holds = links.map((link) => {
      const readings = this.#readings.get(`${process?.name}/${link.key}`) ?? [];
      const steps = readings.filter((each) => each.at >= since && each.step < step).map((each) => each.step);
      const reasons = [step, ...steps].map((each) => this.#holdAt(life, link, each, since));
      return reasons.includes(undefined) ? undefined : reasons[0];
    });
    if (spec.deleteWhen === 'AllOwnersGone') return holds.find(Boolean)?.words;
    const release = holds.find((hold, i) => hold?.releaser && this.#surelyWitnessed(life, links[i], hold.releaser));
    return (release ?? (holds.every(Boolean) ? holds[0] : undefined))?.words;
  }

  /** What keeps the link from being lost at a step of the true history. */
  #holdAt(life, { owners, purges, name }, step, knownBy) {
    const then = owners.filter(({ born }) => born.step < step);
    const alive = then.find(({ died }) => !died || died.step > step);
    const last = then.findLast((owner) => owner !== alive);
    if (alive && !(purges && last && secondOf(life) < secondOf(alive)))
      return { words: `its owner ${alive.uid} lives` };
    if (!last || last.died.at + SIGHT_MS < life.born.at) return { words: `it is a stray: it never met ${name}` };
    const shown = ({ heardAt, metadata }) => heardAt < knownBy && metadata.finalizers?.includes('orphan');
    const sightings = this.testimony.of(last);
    // Of an owner that it first hears of by its deletion, the planner knows no life.
    if (sightings.some(shown) && sightings[0].how !== 'deleted')
      return { words: `its owner ${last.uid} released it`, releaser: last };
    return undefined;
  }

  #surelyLost(life, link) {
    const alive = link.owners.find(({ died }) => !died);
    if (alive && !(link.purges && secondOf(life) < secondOf(alive))) return false;
    const released = link.owners.findLastIndex(({ orphaning }) => orphaning);
    if (link.purges && released >= 0) return false;
    const isLater = (owner) => released < 0 || !this.#tied(link.owners[released], owner);
    return link.owners
      .slice(released + 1)
      .some((owner) => owner.died && isLater(owner) && this.#surelyWitnessed(life, link, owner));
  }

  /** Whether the recorded times may not tell which of two owners came last. */
  #tied(one, other) {
    const lastSeen = (owner) => this.testimony.of(owner).at(-1)?.time;
    return secondOf(one) === secondOf(other) && lastSeen(one) === lastSeen(other);
  }

  /** Whether Gleaner may have had no link to an owner when it came to prune it: it had not heard, or no policy applied. */
  #wasUnlinked(life, { heardAt }, owner) {
    return heardAt >= owner.died.at + this.world.unlinkedMs || this.world.wasSpared(life);
  }

  /** Whether the object was seen with the link, and never since without it, by a time when the owner was known to live. */
  #surelyWitnessed(life, { label, name }, owner) {
    const seen = this.testimony.of(life);
    const from = seen.findLastIndex(({ metadata }) => metadata.labels[label] !== name) + 1;
    const [first, ...later] = this.testimony.of(owner);
    if (from === seen.length || !first || first.how === 'deleted') return false;
    if (owner.forgotten && this.#wasUnlinked(life, seen[from], owner)) return false;
    const listed = from === 0 && seen[0].how === 'page';
    const linkedAt = Math.min(
      Math.max(...seen.slice(0, from + 1).map(({ time }) => time)),
      listed ? secondOf(life) * 1000 + 999 : Infinity,
    );
    // A page vouches only for the owner's creation. Its list, once finished, is among the stream's words.
    const knownAt = first.how === 'page' ? Math.min(first.time, secondOf(owner) * 1000 + 999) : first.time;
    if (knownAt >= linkedAt) return true;
    const end = later.find(({ how }) => how === 'deleted');
    if (end && end === later.at(-1)) return end.time >= linkedAt;
    // A list bears the time before its request, so one that starts just before the death may already lack the owner.
    const vouches = (time) => time >= linkedAt + HANDOVER_MS && time + READING_MS < owner.died.at;
    return this.testimony.wordsAbout(owner).some(vouches);
  }
}
