// Gleaner's processes in a soak. A fleet has two planners and two executors.
import { join } from 'node:path';
import { freePort, startProcess } from '../lab/index.js';
import { KEEP_FLAGS } from './retention.js';

export const SERVICES = {
  fleet: ['watcher', 'planner', 'planner-2', 'executor', 'executor-2'],
  embedded: ['run'],
};
/** A service is not ready while Kafka or Postgres is down, and their outages can follow one another. */
const LONGEST_START_MS = 10 * 60_000;
const OFTEN = `--import=${new URL('relist-often.js', import.meta.url)}`;

const roleOf = (name) => name.replace(/-\d$/, '');

export class Crew {
  processes = {};
  #addresses = {};

  /** The logs go to `folder`. */
  constructor(stage, folder) {
    Object.assign(this, { stage, folder, names: SERVICES[stage.wiring] });
  }

  /** Unless it is running. The first of a role has the stage's address, so the stage's requests reach it. */
  async start(name) {
    if (this.processes[name]?.running()) return;
    const { stage } = this;
    const role = roleOf(name);
    this.#addresses[name] ??= name === role ? new URL(stage.urlOf(role)).host : `127.0.0.1:${await freePort()}`;
    const [node, ...args] = stage.commandOf(role, '--listen', this.#addresses[name], ...KEEP_FLAGS[role]);
    const options = { env: stage.env, cwd: stage.dir, log: join(this.folder, `${name}.log`) };
    const preload = role === 'watcher' || role === 'run' ? [OFTEN] : [];
    const child = (this.processes[name] = startProcess(node, [...preload, ...args], options));
    await child.ready(async () => (await this.#get(name, '/readyz')).ok, LONGEST_START_MS);
  }

  startAll = () => Promise.all(this.names.map((name) => this.start(name)));
  kill = (name) => this.processes[name].stop('SIGKILL');
  stopAll = () => Promise.all(Object.values(this.processes).map((child) => child.stop('SIGTERM')));

  /** How many objects each planner's present process has judged. */
  async judgements() {
    const counts = {};
    for (const name of this.names.filter((each) => roleOf(each) === 'planner')) {
      const metrics = await this.#get(name, '/metrics').catch(() => undefined);
      counts[name] = Number(/^gleaner_planner_judgements_total\S* (\S+)$/m.exec(metrics?.text)?.[1] ?? 0);
    }
    return counts;
  }

  async #get(name, path) {
    const headers = { authorization: `Bearer ${this.stage.env.GLEANER_TOKEN}` };
    const reply = await fetch(`http://${this.#addresses[name]}${path}`, {
      headers,
      signal: AbortSignal.timeout(30_000),
    });
    return { ok: reply.ok, text: await reply.text() };
  }
}
