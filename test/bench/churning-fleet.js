// CI traffic that no policy links, in an embedded database under the default packs. Time is the script's own.
import { randomUUID } from 'node:crypto';
import { advance, changePolicies, judgeNext, takeEvents } from '#planning';
import { compilePolicy, entriesFor } from '#policy';
import { openEmbedded, readPending } from '#store';
import { ScriptedFleet } from '../support/scripted-fleet.js';
import { KINDS, kindInfo, referenceTo } from '../support/world.js';

const JOB = 'Job.batch';
/** A Job, its Pod and its ConfigMap. */
export const OBJECTS_A_RUN = 3;

export class ChurningFleet extends ScriptedFleet {
  runs = 0;

  static async open(folder) {
    const fleet = new ChurningFleet(await openEmbedded(folder));
    await fleet.sql(`alter table events alter recorded_at set default current_setting('bench.now')::timestamptz`);
    fleet.clusters.delete('hub');
    const entries = entriesFor({}, []);
    await fleet.decide(changePolicies, entries);
    fleet.policies = entries.map(compilePolicy);
    fleet.serve('home', [...KINDS, kindInfo(JOB)]);
    fleet.add('Namespace', 'ci');
    await fleet.plan();
    return fleet;
  }

  async plan() {
    for (const kind of this.clusters.get('home').streams.keys()) this.tell('home', kind, 'stream.progress');
    this.say('cluster.heartbeat', { cluster: 'home' });
    await this.sql(`select set_config('bench.now', $1, false)`, this.time());
    const { routine } = this.database;
    await routine.transaction((sql) => takeEvents(sql, { messages: this.outbox.splice(0), unreadable: [] }));
    do await routine.transaction(advance);
    while (
      (await routine.read(readPending)).dirtyClusters.length > 0 &&
      (await routine.transaction((sql) => judgeNext(sql, 'home')))
    );
  }

  /** So many runs begin, are judged, and end. */
  async step(runs, ms) {
    const [start, things] = [this.now, []];
    for (let i = 0; i < runs; i++) {
      const name = `build-${(++this.runs).toString(36)}-${Math.random().toString(36).slice(2, 7)}`;
      const metadata = () => ({
        uid: randomUUID(),
        labels: { 'app.kubernetes.io/name': 'build', 'ci.example.com/run': name },
      });
      const job = this.add(JOB, `ci/${name}`, metadata());
      const ownerReferences = [referenceTo({ ...job, uid: job.raw.metadata.uid })];
      things.push(
        job,
        ...['Pod', 'ConfigMap'].map((kind) => this.add(kind, `ci/${name}`, { ...metadata(), ownerReferences })),
      );
    }
    await this.plan();
    for (const thing of things) this.remove(thing);
    this.now = Math.max(this.now, start + ms);
    await this.plan();
  }

  value = async (text) => Number(Object.values((await this.sql(text))[0])[0]);
  size = () => this.value('select pg_database_size(current_database())');
}
