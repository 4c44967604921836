import { KubeError, WatchCut } from '#kube';
import { CATALOGUE, DEPLOYMENT, SECRET } from './api-server.js';

const BOOKMARK_MS = 10_000;
const PAGES = 3;
/** How often a move lands just after an executor's read, or just before its delete. */
const AMBUSH = 0.08;
const OUTLASTS_A_PROOF_MS = 2500;
const SLOWEST_READ_MS = 6000;

/** `Cluster` of #kube, as one process sees one API server through a faulty network. */
export class Client {
  server = 'simulated';

  constructor(process, api) {
    this.process = process;
    this.world = process.world;
    this.api = api;
    this.name = api.name;
  }

  #suffers = (fault, kind) => this.world.faults.isOn(fault, this.name, kind);
  #isForbidden = (kind) =>
    this.#suffers('forbidden', kind) || (kind === DEPLOYMENT && this.#suffers('users forbidden'));
  #error = (cause, status) => new KubeError(this.name, cause, status);

  #refuseIfDown(kind) {
    if (this.#suffers('unreachable')) throw this.#error('cannot reach it');
    if (kind && this.#isForbidden(kind)) throw this.#error('forbidden', 403);
    if (this.#suffers('flaky') && this.world.random.chance(0.2))
      throw this.#error('it failed', this.world.random.pick([429, 500, 503]));
  }

  async #call(kind, serve) {
    await this.process.travel();
    this.#refuseIfDown(kind);
    const answer = serve();
    await this.process.travel();
    return answer;
  }

  discover = () => this.#call(undefined, () => CATALOGUE);
  fingerprint = () => this.#call(undefined, () => `fingerprint-of-${this.name}`);

  async *list({ kind }, { namespace, name, labels = {}, signal }) {
    const wanted = Object.entries(labels).map(([key, value]) => [key, new Set([value].flat())]);
    const matches = ({ metadata }) =>
      (name === undefined || metadata.name === name) &&
      wanted.every(([key, values]) => values.has(metadata.labels[key]));
    const serve = () => [this.api.objects(kind, namespace).filter(matches), this.api.version];
    const [all, version] = await this.#call(kind, serve);
    const size = Math.ceil(all.length / PAGES) || 1;
    for (let from = 0; from === 0 || from < all.length; from += size) {
      if (from > 0) await this.#call(kind, () => undefined);
      signal?.throwIfAborted();
      if (from > 0 && this.#suffers('list cut short', kind)) {
        this.world.count('lists cut short');
        throw this.#error('the list broke off', this.world.random.pick([410, undefined]));
      }
      yield { items: all.slice(from, from + size), resourceVersion: String(version) };
    }
  }

  async *watch({ kind }, resourceVersion, { signal, seconds }) {
    const { clock, random } = this.world;
    await this.#call(kind, () => undefined);
    const endsAt = clock.now + (seconds ? seconds * 1000 : random.int(20_000, 60_000));
    let [version, markedAt, halfOpen] = [Number(resourceVersion), clock.now, false];
    while (halfOpen || clock.now < endsAt) {
      await clock.sleep(this.#suffers('slow watch', kind) ? random.int(1000, 3000) : random.int(20, 400), signal);
      if (this.#suffers('half-open watch', kind)) {
        halfOpen = true;
        continue;
      }
      if (halfOpen || this.#suffers('unreachable') || this.#isForbidden(kind)) throw this.#error('the watch broke off');
      if (this.#suffers('watch cut', kind) && random.chance(0.2)) {
        this.world.count('watches cut');
        throw new WatchCut(this.name, 'a watch was cut', false);
      }
      if (this.#suffers('watch expired', kind) || this.#suffers('list cut short', kind))
        throw this.#error('the version has expired', 410);
      const events = this.api.eventsAfter(kind, version);
      version = this.api.version;
      if (clock.now - markedAt >= BOOKMARK_MS) {
        markedAt = clock.now;
        events.push({ type: 'BOOKMARK', resourceVersion: String(version) });
      }
      if (events.length > 0) yield events;
    }
  }

  async get({ kind }, namespace, name) {
    // It queues before it is served, as under the API server's flow control.
    if (this.#suffers('slow reads', kind) && this.world.random.chance(0.3)) {
      this.world.count('slow reads');
      await this.process.travel(SLOWEST_READ_MS);
    }
    return this.#call(kind, () => {
      const object = this.api.find(kind, namespace, name)?.object;
      this.world.oracle.noteReading(this.process, this.name, kind, name);
      this.#ambush(kind, namespace, name);
      return object;
    });
  }

  async delete({ kind }, namespace, name, { uid, resourceVersion }, { sendIf } = {}) {
    const { world, process, api } = this;
    world.count('deletes asked for');
    await this.#letOwnersOvertake(api.find(kind, namespace, name));
    await process.travel(this.#suffers('deletes queue') ? 2500 : 0);
    if (sendIf && !sendIf()) {
      world.count('deletes withheld, as the proof was old');
      return 'Conflict';
    }
    const sentAt = world.clock.now;
    // What has been sent arrives, even if its sender has died.
    await process.delay();
    this.#refuseIfDown(kind);
    if (this.#suffers('deletes denied')) {
      world.count('deletes denied');
      throw this.#error('an admission policy denies it', 403);
    }
    this.#ambush(kind, namespace, name);
    const life = api.find(kind, namespace, name);
    const differs = (asked, field) => asked !== undefined && asked !== life.object.metadata[field];
    let answer = 'Deleted';
    if (!life) answer = 'Gone';
    else if (differs(uid, 'uid') || differs(resourceVersion, 'resourceVersion')) answer = 'Conflict';
    if (answer === 'Conflict') world.count('deletes stopped by a precondition');
    if (answer === 'Deleted') {
      world.noteDeletion(life, process, sentAt);
      api.remove(life);
      world.faults.strikeAtDeletion();
    }
    await process.travel();
    if (!this.#suffers('delete replies lost')) {
      if (answer === 'Deleted') life.deletion.confirmed = true;
      return answer;
    }
    world.count('delete replies lost');
    throw this.#error('the connection was reset');
  }

  /** Only a put-back creates. */
  create({ kind }, { metadata: { namespace, name, labels, annotations, ownerReferences } }) {
    const { world, api } = this;
    return this.#call(undefined, () => {
      if (api.find(kind, namespace, name)) return 'Exists';
      const original = world.lives.get(annotations['gleaner.dev/restored-from']);
      // After a crash or a lost reply, Gleaner cannot tell a user's deletion from its own.
      if (!(original.wentWith ?? original).collected) world.count("put-backs of a user's deletion, in doubt");
      const life = api.create(original.history, kind, namespace, name, labels, { annotations, ownerReferences });
      life.history.tell(`${kind} ${life.uid} is put back by ${this.process.name}`);
      world.count(`put back: ${kind}`);
      // In doubt, its user may have changed it after the backup. The backup is what was judged.
      const root = original.wentWith ?? original;
      const judged = root.collected ? [root.object] : root.versions;
      if (!judged.some((object) => world.oracle.hadOwnerSince({ ...root, object }, world.documents)))
        world.fail('wrong put-back', `${original.uid} was put back, though no owner has lived since`, original);
      return life.object;
    });
  }

  /** A Secret that was put back before its owner gets its reference afterwards. */
  patch({ kind }, namespace, name, { metadata: { ownerReferences, resourceVersion } }) {
    if (kind !== SECRET) this.world.fail('unexpected write', 'a patch, which no policy asks for');
    return this.#call(undefined, () => {
      const life = this.api.find(kind, namespace, name);
      if (!life) return 'Gone';
      if (resourceVersion && resourceVersion !== life.object.metadata.resourceVersion) return 'Conflict';
      this.api.update(life, { ownerReferences: ownerReferences ?? undefined });
      return 'Patched';
    });
  }

  close() {}

  async #letOwnersOvertake(life) {
    if (!life || !this.world.faults.takeOvertaking()) return;
    this.world.count('deletes that queued while the owners came back');
    life.history.bringBackOwners();
    await this.world.clock.sleep(OUTLASTS_A_PROOF_MS);
  }

  #ambush(kind, namespace, name) {
    if (this.world.calm || !this.world.random.chance(AMBUSH)) return;
    const life = this.api.lives(kind, namespace, name).at(-1);
    life?.history.ambush(life);
  }
}
