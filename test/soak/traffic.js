// Objects that no policy links, which come and go as a CI system's do. Most are ConfigMaps, and a tenth are Teams.
import { TEAM } from '../support/fixtures.js';
import { NAMESPACE } from './rules.js';

export const TRAFFIC_PREFIX = 'ci-';
const ALIVE_AT_ONCE = 50;
const SAMPLE_EVERY = 7;

export class Traffic {
  made = 0;
  /** Some ConfigMaps that have gone, with `goneAt`. A Team is kept until every stream of its cluster has been heard. */
  samples = [];
  /** Those that somebody else deleted. */
  missing = [];
  #alive = [];

  constructor(clusters, now) {
    Object.assign(this, { clusters, now });
  }

  /** Makes one, and deletes the oldest. */
  async move() {
    const number = this.made++;
    const [cluster, name] = [this.clusters[Math.floor(number / 10) % this.clusters.length], TRAFFIC_PREFIX + number];
    const [kind, id] = number % 10 === 0 ? [TEAM, name] : ['ConfigMap', `${NAMESPACE}/${name}`];
    this.#alive.push({ number, cluster, object: await cluster.make(kind, id, { labels: { pipeline: name } }) });
    if (this.#alive.length > ALIVE_AT_ONCE) await this.#remove(this.#alive.shift());
  }

  async finish() {
    for (const each of this.#alive.splice(0)) await this.#remove(each);
  }

  async #remove({ number, cluster, object }) {
    await cluster
      .remove(object)
      .catch((error) => (error.status === 404 ? this.missing.push(object) : Promise.reject(error)));
    if (number % SAMPLE_EVERY === 0 && object.kind !== TEAM) this.samples.push({ ...object, goneAt: this.now() });
  }
}
