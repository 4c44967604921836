// A cluster's true state and history. Versions are never changed in place, so a list is a consistent snapshot.
export const [CONFIG_MAP, TEAM, PROJECT] = ['ConfigMap', 'Team.example.com', 'Project.example.com'];
/** No policy names these. A dependent may own a Holder, which owns a Secret or a claim. */
export const [HOLDER, SECRET, CLAIM] = ['Holder.example.com', 'Secret', 'PersistentVolumeClaim'];
export const DEPLOYMENT = 'Deployment.apps';
const LONGEST_COLLECTION_MS = 3000;

const infoOf = (kind, namespaced) => {
  const singular = kind.split('.')[0].toLowerCase();
  const verbs = { watchable: true, deletable: true };
  return { kind, version: 'v1', plural: `${singular}s`, singular, shortNames: [], namespaced, ...verbs };
};
export const CATALOGUE = {
  kinds: [
    infoOf(CONFIG_MAP, true),
    infoOf(TEAM, false),
    ...[PROJECT, HOLDER, SECRET, CLAIM, DEPLOYMENT].map((kind) => infoOf(kind, true)),
  ],
  staleGroups: [],
};

export const toSecond = (time) => new Date(time - (time % 1000)).toISOString().replace('.000', '');
const placeOf = (namespace, name) => `${namespace ?? ''}/${name}`;

/**
 * A life is one UID: `{cluster, kind, uid, history, object, versions, writtenAt, children, born, died}`. `writtenAt` has
 * the time of each version. `born` and `died` are `{at, step}`, where the step orders what happens within one millisecond.
 */
export class ApiServer {
  version = 0;
  #kinds = new Map(
    CATALOGUE.kinds.map(({ kind }) => [kind, { live: new Map(), spaces: new Map(), past: new Map(), log: [] }]),
  );

  constructor(world, name) {
    this.world = world;
    this.name = name;
  }

  find = (kind, namespace, name) => this.#kinds.get(kind).live.get(placeOf(namespace, name));
  /** Every life that has had the name, the first one first. */
  lives = (kind, namespace, name) => this.#kinds.get(kind).past.get(placeOf(namespace, name)) ?? [];

  /** A namespace leaves out nothing of a cluster-scoped kind. */
  objects(kind, namespace) {
    const { live, spaces } = this.#kinds.get(kind);
    const lives = namespace === undefined || spaces.has(undefined) ? live.values() : (spaces.get(namespace) ?? []);
    return Array.from(lives, ({ object }) => object);
  }

  eventsAfter(kind, version) {
    const { log } = this.#kinds.get(kind);
    return log.slice(log.findLastIndex(({ resourceVersion }) => Number(resourceVersion) <= version) + 1);
  }

  create(history, kind, namespace, name, labels, more = {}, body = {}) {
    const uid = `${name}.${this.name}.${this.version + 1}`;
    const born = this.world.moment();
    const life = { cluster: this.name, kind, uid, history, born, children: [], versions: [], writtenAt: [] };
    const [short, ...group] = kind.split('.');
    const metadata = {
      name,
      ...(namespace && { namespace }),
      uid,
      creationTimestamp: toSecond(born.at),
      labels,
      ...more,
    };
    life.object = { apiVersion: group.length > 0 ? `${group.join('.')}/v1` : 'v1', kind: short, metadata, ...body };
    const { live, spaces, past } = this.#kinds.get(kind);
    spaces.set(namespace, (spaces.get(namespace) ?? new Set()).add(life));
    live.set(placeOf(namespace, name), life);
    past.set(placeOf(namespace, name), [...this.lives(kind, namespace, name), life]);
    this.world.lives.set(uid, life);
    this.#adopt(life);
    this.#write('ADDED', life);
    return life;
  }

  update(life, metadata, body) {
    this.#write('MODIFIED', life, metadata, body);
    if (metadata.ownerReferences) this.#adopt(life);
  }

  remove(life) {
    const { namespace, name } = life.object.metadata;
    const { live, spaces } = this.#kinds.get(life.kind);
    live.delete(placeOf(namespace, name));
    spaces.get(namespace).delete(life);
    life.died = this.world.moment();
    this.#write('DELETED', life);
    for (const child of life.children) this.#collectLater(child);
  }

  #ownersOf = ({ object }) => (object.metadata.ownerReferences ?? []).map(({ uid }) => this.world.lives.get(uid));

  #adopt(life) {
    for (const owner of this.#ownersOf(life)) {
      owner.children.push(life);
      if (owner.died) this.#collectLater(life);
    }
  }

  /** The built-in collector. */
  #collectLater(life) {
    this.world.clock.after(life.history.random.int(0, LONGEST_COLLECTION_MS), () => {
      const owners = this.#ownersOf(life);
      if (life.died || owners.length === 0 || owners.some(({ died }) => !died)) return;
      [life.wentWith] = owners.map((owner) => owner.wentWith ?? owner);
      this.remove(life);
    });
  }

  #write(type, life, metadata, body) {
    const resourceVersion = String(++this.version);
    const object = { ...life.object, ...body, metadata: { ...life.object.metadata, ...metadata, resourceVersion } };
    if (type !== 'DELETED') {
      life.versions.push((life.object = object));
      life.writtenAt.push(this.world.clock.now);
    }
    this.#kinds.get(life.kind).log.push({ type, resourceVersion, object });
  }
}
