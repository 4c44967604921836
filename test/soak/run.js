// One soak, from starting the servers to the verdict.
import { sleep, until } from '../lab/index.js';
import { nameOf } from '../support/fixtures.js';
import { openStage } from '../support/stage.js';
import { Churn } from './churn.js';
import { Crew } from './crew.js';
import { Archive, countRelists, readAlive, readProofs, readRecord, readStrays, watchDeletions } from './evidence.js';
import { openFolder } from './folder.js';
import { growthsOf } from './growth.js';
import { SPARED, runKills, scheduleKills } from './kills.js';
import { judge, judgeSoFar } from './oracle.js';
import { judgePruning } from './retention.js';
import { CLUSTERS, POLICIES } from './rules.js';
import { Traffic } from './traffic.js';
import { busySeconds, sampleDisk, sampleMemory, shortenTopics, vacuumSooner } from './usage.js';

const SAMPLE_MS = 5000;
const SWEEP_MS = 15_000;
const REVIEW_MS = 30_000;
const LOOK_MS = 3000;
const LONGEST_SETTLING_MS = 180_000;
const LONGEST_SILENCE_MS = 60_000;
/** The failures that waiting can mend. */
const PASSING = ['leak', 'missing record', 'not put back'];

class Soak {
  samples = [];
  /** What went wrong before the end. The run then stops, while pruning has left the evidence alone. */
  early = [];
  isBroken = false;
  #origin = performance.now();

  constructor(stage, crew, folder, { minutes, seed, rate }, say) {
    Object.assign(this, { stage, crew, folder, seed, rate, say, runMs: minutes * 60_000 });
    this.archive = new Archive(stage);
    this.traffic = new Traffic(stage.clusters, this.now);
  }

  now = () => performance.now() - this.#origin;
  goesOn = (untilMs = this.runMs) => this.now() < untilMs && this.early.length === 0 && !this.isBroken;

  async run() {
    const { stage, now } = this;
    const { vanished, broken } = await watchDeletions(stage.clusters, now, (...uids) => this.churn.adopt(...uids));
    this.churn = new Churn(stage.clusters, vanished, this.seed, now);
    const { dependents, lives } = this.churn;
    this.ledger = { startedAt: new Date(Date.now() - now()), dependents, lives, vanished, outages: [], exits: [] };
    return Promise.race([this.#play().then(() => this.#judge()), broken]);
  }

  /** Time that a slow machine loses is not made up for in a burst. */
  async #every(ms, work, untilMs) {
    for (let due = this.now(); this.goesOn(untilMs); due = Math.max(due + ms, this.now())) {
      while (this.goesOn(untilMs) && this.now() < due) await sleep(Math.min(due - this.now(), 1000));
      await work();
    }
  }

  async #play() {
    const { stage, crew, churn, traffic, rate, runMs } = this;
    await churn.populate((objects) => stage.owned(...objects));
    this.say(`Churning for ${runMs / 60_000} min, with seed ${this.seed}.`);
    // While the planner or Postgres is down, none is shown.
    const strays = () => readStrays(stage).catch(() => new Set());
    const [busyBefore, began] = [busySeconds(), this.now()];
    const sample = async () => this.#note({ memory: await sampleMemory(crew) });
    await Promise.all([
      this.#every(SAMPLE_MS, sample, runMs * SPARED - SAMPLE_MS).then(async () => {
        this.judgements = await crew.judgements();
      }),
      this.#every(1000 / rate, () => churn.move()),
      this.#every(2000 / rate, () => traffic.move()),
      this.#every(SWEEP_MS, () => churn.sweep(strays)),
      this.#every(REVIEW_MS, () => this.#review()),
      runKills(stage, crew, scheduleKills(this.seed, runMs, stage.wiring), this.ledger, this),
    ]);
    this.cores = (1000 * (busySeconds() - busyBefore)) / (this.now() - began);
  }

  #note(values) {
    this.samples.push({ time: Math.round(this.now()), ...values });
    this.folder.addSample(this.samples.at(-1));
  }

  async #review() {
    const { archive, churn, ledger, traffic } = this;
    const usage = await sampleDisk(this.stage);
    this.#note(usage);
    // What is down now is read at a later review.
    await archive.read().catch(() => undefined);
    this.early = [...judgeSoFar({ ...ledger, records: archive.records }, this.now()), ...this.#lostTraffic()];
    const minute = Math.floor(this.now() / 60_000);
    if (minute <= (this.minute ?? 0)) return;
    this.minute = minute;
    const collected = churn.dependents.filter(({ uid, removed }) => !removed && ledger.vanished.has(uid)).length;
    const disk = Object.entries(usage.disk).map(([name, mib]) => `${name} ${mib?.toFixed(1) ?? '?'} MiB`);
    const figures = `${churn.moves} moves, ${collected} collected, ${traffic.made} unlinked, ${ledger.outages.length} kills`;
    this.say(`minute ${minute}: ${[figures, ...disk].join(', ')}`);
  }

  #lostTraffic = () =>
    this.traffic.missing.map((object) => ({ kind: 'wrong deletion', words: `${nameOf(object)}: it had no link` }));

  /** Looks until Gleaner has twice in a row been idle with nothing left to do, or the time is up. Gives the last look. */
  async #settle() {
    const { stage, ledger, archive, now } = this;
    const look = async () => ({ alive: await readAlive(stage.clusters), ...(await readRecord(stage, archive)) });
    const deadline = now() + LONGEST_SETTLING_MS;
    for (let quiet = 0; ;) {
      await sleep(LOOK_MS);
      const seen = await until("Gleaner's API to answer", look, LONGEST_SILENCE_MS);
      const { failures } = judge({ ...ledger, ...seen, backups: new Set(), chain: { intact: true } });
      const wrong = new Set(failures.filter(({ kind }) => kind === 'wrong deletion').map(({ uid }) => uid));
      const open = failures.some(({ kind, uid }) => PASSING.includes(kind) && !wrong.has(uid));
      quiet = seen.busy || open ? 0 : quiet + 1;
      if (quiet === 2 || now() > deadline) return seen;
    }
  }

  async #judge() {
    const { stage, crew, churn, traffic, ledger, samples, now } = this;
    this.say(
      `${this.early.length > 0 ? 'Something went wrong' : 'The faults have stopped'}. Waiting for Gleaner to settle.`,
    );
    const calmAt = now();
    // One that ended by itself is a failure already, and the rest should still be checked.
    await crew.startAll();
    await Promise.all([churn.finish(), traffic.finish()]);
    const seen = await this.#settle();
    const settlingMs = now() - calmAt;
    if (seen.busy) ledger.exits.push('Gleaner still had work left when the time to settle was up');

    const evidence = { ...ledger, ...seen, ...(await readProofs(this)) };
    const { failures, counts } = judge(evidence);
    failures.push(...this.#lostTraffic(), ...judgePruning(evidence));
    const growths = growthsOf(samples);
    for (const { what, name, early, late } of growths.filter(({ excessive }) => excessive)) {
      const words = `${name}: ${Math.round(early)} to ${Math.round(late)} ${what === 'rows' ? what : 'MiB'}`;
      failures.push({ kind: what === 'memory' ? 'memory growth' : 'disk growth', words });
    }
    const relists = countRelists(stage.clusters, ledger.outages);
    if (relists <= 0 && now() > 2 * 60_000) failures.push({ kind: 'idle run', words: 'no stream was listed again' });
    for (const [name, count] of Object.entries(this.judgements))
      if (count === 0) failures.push({ kind: 'idle run', words: `${name} judged nothing` });
    if (failures.length === 0) failures.push(...this.early);

    const pruners = new Set(samples.flatMap(({ pruner }) => pruner ?? [])).size;
    const work = { moves: churn.moves, unlinked: traffic.made, relists, pruners, judgements: this.judgements };
    return { ...evidence, ...work, failures, counts, growths, settlingMs, cores: this.cores };
  }
}

/** `say` takes a line of progress. */
export async function soak(options, say) {
  const folder = openFolder();
  say(`Starting the servers and Gleaner. The logs and the samples go to ${folder.path}`);
  const stage = await openStage({ wiring: options.embedded ? 'embedded' : 'fleet', clusters: CLUSTERS });
  stage.setPolicies(POLICIES);
  const crew = new Crew(stage, folder.path);
  await crew.startAll();
  if (stage.postgres) await Promise.all([vacuumSooner(stage.postgres), shortenTopics(stage.kafka)]);

  const run = new Soak(stage, crew, folder, options, say);
  const result = await run.run().catch(async (error) => {
    run.isBroken = true;
    await folder.keep(stage, crew, { ...run.ledger, records: run.archive.records, error: error.stack });
    throw error;
  });
  if (result.failures.length > 0) await folder.keep(stage, crew, result);
  else folder.remove();
  return { ...result, folder: folder.path };
}
