// Changes the clusters, one call at a time, and writes down what it did: the ledger that the oracle reads.
import { TEAM } from '../support/fixtures.js';
import { Random } from '../support/random.js';
import { CLUSTERS, KEEP, KINDS, NAMESPACE, RULES, across, labelsFor } from './rules.js';

const [FEWEST_OWNERS, MOST_OWNERS] = [40, 60];
const [FIRST_DEPENDENTS, MOST_DEPENDENTS] = [300, 900];
/** After this long a lost owner never returns and its orphans are left alone, so that no later move hides a leak. */
const IN_PLAY_MS = 20_000;
/** A fourth object of one name could wait for approval, as `KeepsReturning`, and a put-back can add one. */
const MOST_OF_A_NAME = 2;

const WEIGHTS = {
  createDependent: 50,
  createStray: 2,
  relabel: 10,
  protect: 4,
  unprotect: 4,
  replace: 6,
  removeDependent: 2,
  createOwner: 7,
  removeOwner: 7,
  returnOwner: 2,
  bounceOwner: 2,
};

const idOf = ({ cluster, name }) => `${cluster}/${name}`;
export const payloadOf = ({ name }) => Buffer.from(`the data of ${name}`).toString('base64');

/** False if Gleaner got there first: it has deleted the object, or put another in its place. */
const unlessGone = (call) =>
  call.then(
    () => true,
    (error) => ([404, 409, 422].includes(error.status) ? false : Promise.reject(error)),
  );

export class Churn {
  dependents = [];
  lives = [];
  moves = 0;
  #owners = [];
  #lost = [];
  #present = [];
  #last = [];
  #names = { east: 0, west: 0, dependent: 0 };

  /** `vanished` is the watch's Map of UIDs. */
  constructor(clusters, vanished, seed, now) {
    Object.assign(this, { vanished, seed, now, random: new Random(seed, 'first') });
    this.clusters = Object.fromEntries(clusters.map((cluster) => [cluster.name, cluster]));
  }

  get population() {
    return this.#present.length + this.#owners.length;
  }

  /** `seen` waits until Gleaner has found some objects to be owned. */
  async populate(seen) {
    for (const cluster of CLUSTERS) await this.#makeDecoys(cluster);
    for (const cluster of CLUSTERS) await this.#makeOldTies(cluster, seen);
    while (this.#owners.length < MOST_OWNERS) await this.createOwner();
    while (this.#present.length < FIRST_DEPENDENTS) await this.createDependent();
  }

  /** Each move has its own generator, so its kind follows from the seed whatever Gleaner has deleted by then. */
  async move() {
    this.random = new Random(this.seed, 'move', this.moves++);
    this.#present = this.#present.filter(({ uid, removed }) => !removed && !this.vanished.has(uid));
    this.#lost = this.#lost.filter(({ life }) => this.now() - life.to < IN_PLAY_MS);
    await this[this.random.weighted(WEIGHTS)]();
  }

  /** Takes away what has held the oldest objects. */
  async finish() {
    for (const step of this.#last) await step();
  }

  async createOwner() {
    if (this.#owners.length >= MOST_OWNERS) return;
    // Both clusters use the same names, for different owners.
    const cluster = this.random.pick(CLUSTERS);
    this.#owners.push(await this.#makeOwner({ cluster, name: `team-${this.#names[cluster]++}` }));
  }

  async removeOwner() {
    if (this.#owners.length <= FEWEST_OWNERS) return;
    const [owner] = this.#owners.splice(this.random.int(0, this.#owners.length - 1), 1);
    this.#lost.push(owner);
    await this.#endOwner(owner);
  }

  async returnOwner() {
    if (this.#lost.length === 0 || this.#owners.length >= MOST_OWNERS) return;
    const [owner] = this.#lost.splice(this.random.chance(0.5) ? -1 : this.random.int(0, this.#lost.length - 1), 1);
    this.#owners.push(owner);
    Object.assign(owner, await this.#makeOwner(owner));
  }

  async bounceOwner() {
    const owner = this.random.pick(this.#owners);
    Object.assign(owner, await this.#makeOwner(await this.#endOwner(owner)));
  }

  createDependent = () => this.#add(this.random.pick(Object.keys(RULES)), this.random.pick(this.#owners));

  createStray() {
    const rule = this.random.pick(Object.keys(RULES).filter((name) => RULES[name].strays === 'Collect'));
    return this.#add(rule, { cluster: this.random.pick(CLUSTERS), name: `nobody-${this.moves}` });
  }

  async relabel() {
    const object = this.#target();
    const owner = object && this.#ownerFor(object);
    if (!owner || idOf(owner) === object.owner) return;
    if (await this.#patch(object, labelsFor(object.rule, owner)))
      Object.assign(object, { owner: idOf(owner), linkedAt: this.now() });
  }

  async protect() {
    const object = this.#target();
    if (object && !object.kept && (await this.#patch(object, { [KEEP]: 'true' }))) object.kept = true;
  }

  async unprotect() {
    const kept = this.#present.filter((object) => object.kept && !object.decoy);
    // A few stay, so that marks are put to the test for longer than a moment.
    if (kept.length > 20 && (await this.#patch(kept[0], { [KEEP]: null }))) kept[0].kept = false;
  }

  /** Puts a wanted object under the name of one that a plan may hold. */
  async replace() {
    const object = this.#target();
    const owner = object && this.#ownerFor(object);
    if (!owner || object.generation >= MOST_OF_A_NAME) return;
    await this.#remove(object);
    const { kind, name, generation } = object;
    await unlessGone(this.#makeDependent(object.rule, owner, { kind, name, generation: generation + 1 }));
  }

  async removeDependent() {
    const object = this.#target();
    if (object) await this.#remove(object);
  }

  /** Takes an object that Gleaner has put back into the ledger. */
  adopt(originalUid, uid) {
    const original = this.dependents.findLast((each) => each.uid === originalUid);
    const times = { createdAt: this.now(), changedAt: this.now(), linkedAt: this.now() };
    const object = { ...original, ...times, uid, generation: original.generation + 1, putBackFor: originalUid };
    this.dependents.push(object);
    this.#present.push(object);
  }

  /** Deletes the strays that wait for a person and that no move can reach, which would fill the population in time. */
  async sweep(readStrays) {
    const inPlay = new Set([...this.#owners, ...this.#lost].map(idOf));
    const left = this.#present.filter(
      ({ rule, owner, kept, decoy }) => RULES[rule].strays === 'Ask' && !inPlay.has(owner) && !kept && !decoy,
    );
    const strays = await readStrays();
    for (const object of left.filter(({ uid }) => strays.has(uid))) {
      await this.#remove(object);
      object.swept = object.removed;
    }
  }

  /** Often an orphan of the newest loss, so that the move races with Gleaner. */
  #target() {
    const lost = this.random.pick([this.#lost.slice(-1), this.#lost, this.#owners]);
    const ids = new Set(lost.map(idOf));
    return this.random.pick(this.#present.filter(({ owner }) => ids.has(owner)));
  }

  #ownerFor = ({ rule, cluster }) =>
    this.random.pick(this.#owners.filter((owner) => owner.cluster === across(rule, cluster)));

  async #makeOwner({ cluster, name }) {
    const made = await this.clusters[cluster].make(TEAM, name);
    const life = { owner: idOf(made), uid: made.uid, from: this.now() };
    this.lives.push(life);
    return { ...made, life };
  }

  async #endOwner(owner, options) {
    owner.life.to = this.now();
    // If it is gone already, the oracle must find it missing.
    if (!(await unlessGone(this.clusters[owner.cluster].remove(owner, options))))
      this.lives.push({ ...owner.life, to: undefined });
    return owner;
  }

  async #add(rule, owner) {
    if (this.#present.length < MOST_DEPENDENTS) await this.#makeDependent(rule, owner);
  }

  async #makeDependent(rule, owner, more = {}) {
    const { kind = this.random.pick(Object.keys(KINDS)), name = `d${this.#names.dependent++}` } = more;
    const { labels = { ...labelsFor(rule, owner), ...(more.kept && { [KEEP]: 'true' }) } } = more;
    const createdAt = this.now();
    const made = await this.clusters[across(rule, owner.cluster)].make(kind, `${NAMESPACE}/${name}`, {
      labels,
      data: { payload: payloadOf({ name }) },
    });
    const times = { createdAt, changedAt: createdAt, linkedAt: this.now() };
    const object = { generation: 1, ...more, ...made, rule, owner: idOf(owner), ...times };
    this.dependents.push(object);
    this.#present.push(object);
    return object;
  }

  async #patch(object, labels) {
    const sentAt = this.now();
    const done = await unlessGone(
      this.clusters[object.cluster].patch(object, { metadata: { labels, uid: object.uid } }),
    );
    if (done) object.changedAt = sentAt;
    return done;
  }

  async #remove(object) {
    object.removed = await unlessGone(
      this.clusters[object.cluster].remove(object, { preconditions: { uid: object.uid } }),
    );
  }

  /** Objects whose fate at the end rests on what Gleaner saw at the start, and must remember through all pruning. */
  async #makeOldTies(cluster, seen) {
    const [owners, objects] = [{}, { old: [], kept: [], released: [] }];
    for (const what of Object.keys(objects)) {
      owners[what] = await this.#makeOwner({ cluster, name: `${what}-${cluster}` });
      for (const rule of Object.keys(RULES))
        objects[what].push(await this.#makeDependent(rule, owners[what], { name: `${what}-${rule}`, decoy: what }));
    }
    await seen(Object.values(objects).flat());
    for (const object of objects.kept) await this.#patch(object, { [KEEP]: 'true' });
    await this.#endOwner(owners.kept);
    // No controller runs here, so the soak finishes the deletion as the collector would.
    await this.#endOwner(owners.released, { propagationPolicy: 'Orphan' });
    await this.clusters[cluster].patch(owners.released, { metadata: { finalizers: null } });
    this.#last.push(async () => {
      for (const object of [...objects.old, ...objects.kept])
        Object.assign(object, { decoy: undefined, witnessed: true });
      for (const object of objects.kept) await this.#patch(object, { [KEEP]: null });
      // A change has them judged again, by what is left of the history.
      for (const object of objects.released) await this.#patch(object, { judged: 'again' });
      await this.#endOwner(owners.old);
    });
  }

  async #makeDecoys(cluster) {
    // Its name is in this cluster alone, so a look in the wrong cluster finds no owner.
    const lasting = await this.#makeOwner({ cluster, name: `lasting-${cluster}` });
    const doomed = await this.#makeOwner({ cluster, name: `doomed-${cluster}` });
    const nobody = { cluster, name: 'nobody' };
    for (const [rule, { strays }] of Object.entries(RULES))
      for (const kind of Object.keys(KINDS)) {
        const decoy = (what, owner, more) =>
          this.#makeDependent(rule, owner, { kind, name: `decoy-${what}-${rule}`, decoy: what, ...more });
        await decoy('owned', lasting);
        await decoy('protected', doomed, { kept: true });
        await decoy('unlinked', nobody, { labels: { [`${rule}-not`]: doomed.name } });
        if (strays === 'Ask') await decoy('stray', nobody);
      }
    await this.#endOwner(doomed);
  }
}
