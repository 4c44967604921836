import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy, Optional } from '@nestjs/common';
import { Bus } from '#bus';
import type { PolicyEntry, WindowEntry } from '#contracts';
import { PolicyFeed } from '#policy';
import { Log, Metrics, Readiness, WakeSignal, repeat, retryForever, sleep } from '#runtime';
import { Database, type Sql, Watermark, readPending, readPolicyCluster } from '#store';
import { queueAndAdvance } from './advancing.js';
import { ClockWatch } from './clock-watch.js';
import { type EventBatch, type Taken, takeEvents } from './intake.js';
import { judgeNext } from './judging.js';
import { PauseTimer } from './pause-timer.js';
import { type Settled, offerPolicies, settlePolicies } from './policy-sources.js';
import { NamespaceLabels, Sender } from './sending.js';
import { settleWindows } from './window-sources.js';

/** How soon it notices what no message announces: the end of a grace period, or another process's write. */
const TICK_MS = 1000;
const CONTROL_TICK_MS = 2000;
/** After a batch of middling size the next one gets time to fill, as each costs some twenty statements. A lone event never waits. */
const LINGER = { from: 8, to: 200, ms: 150 };

interface Offered {
  readonly entries: readonly PolicyEntry[];
  readonly windows?: readonly WindowEntry[];
}

/**
 * Runs the planner's five stages: intake, queueing, advancing, judging and sending. The bus calls the first, `round`
 * repeats the next three, and the last has loops of its own. They pass work on only through the database, in
 * transactions that are safe to repeat, so any stage may fail and several planners may run at once.
 */
@Injectable()
export class Planner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly wakeSignals = { round: new WakeSignal(), commands: new WakeSignal(), control: new WakeSignal() };
  private readonly routine: Database;
  private readonly sender: Sender;
  private readonly counters;
  private loops: Promise<unknown> = Promise.resolve();
  private readonly clock = new ClockWatch();
  /** The feed's last policies and windows, and those that the database is known to have. */
  private offered?: Offered;
  private adopted?: Offered;
  /** Since it last advanced. Only that can change a plan that a closed window holds. */
  private hasJudged = true;
  private hasPolicies = false;

  constructor(
    private readonly database: Database,
    bus: Bus,
    private readonly feed: PolicyFeed,
    private readonly log: Log,
    readiness: Readiness,
    metrics: Metrics,
    @Optional() private readonly watermark?: Watermark,
    @Optional() labels?: NamespaceLabels,
  ) {
    this.routine = database.routine;
    this.sender = new Sender(this.routine, bus, labels);
    this.counters = {
      messages: metrics.counter('planner_messages_total', 'Messages taken in, by whether they could be read.', [
        'readable',
      ]),
      judged: metrics.counter('planner_judgements_total', 'Objects judged.'),
    };
    readiness.add(() => (this.hasPolicies && this.sender.hasPublishedPolicies ? undefined : 'publishing the policies'));
  }

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    const { round, commands, control } = this.wakeSignals;
    this.feed.follow((entries, windows) => {
      this.offered = { entries, windows };
      round.wake();
    }, signal);
    const loop = (
      what: string,
      step: () => Promise<boolean | void>,
      wakeSignal: WakeSignal,
      ms: number,
    ): Promise<void> => repeat(what, this.log, signal, step, () => wakeSignal.wait(ms, signal));
    const pauses = new PauseTimer(this.database, this.log, () =>
      [round, commands].forEach((wakeSignal) => wakeSignal.wake()),
    );
    this.loops = Promise.all([
      pauses.run(signal),
      loop('judge', () => this.round(), round, TICK_MS),
      loop(
        'send commands',
        () => (this.hasPolicies ? this.sender.sendCommands() : Promise.resolve()),
        commands,
        5 * TICK_MS,
      ),
      loop(
        'send control messages to the watchers',
        () => (this.hasPolicies ? this.sender.sendControl() : Promise.resolve()),
        control,
        CONTROL_TICK_MS,
      ),
    ]);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.loops;
  }

  /** Intake. Resolves once the batch is durable. */
  async take(batch: EventBatch): Promise<void> {
    const taken = await retryForever('record events', this.log, this.stopping.signal, () => this.record(batch));
    if (taken.isBehind) {
      this.log.error(
        { partition: batch.position?.partition, rereadFrom: taken.rereadFrom },
        'the database is behind Kafka, so deletions are paused; check it, and run `gleaner resume`',
      );
      this.adopted = undefined;
    }
    if (taken.rereadFrom !== undefined) return batch.reader?.seek(taken.rereadFrom);
    this.counters.messages.inc({ readable: 'true' }, batch.messages.length);
    this.counters.messages.inc({ readable: 'false' }, batch.unreadable.length);
    if (batch.unreadable.length > 0)
      this.log.warn(
        { partition: batch.position?.partition, count: batch.unreadable.length, first: batch.unreadable[0] },
        'skipped messages that cannot be read',
      );
    this.wakeSignals.round.wake();
    const events = batch.messages.filter(({ type }) => type.startsWith('dev.gleaner.object.')).length;
    const isBehind = batch.position !== undefined && batch.position.nextOffset !== batch.position.endOffset;
    if (events === batch.messages.length && events >= LINGER.from && events < LINGER.to && !isBehind)
      await sleep(LINGER.ms, this.stopping.signal);
  }

  /** A heartbeat lets the executor act on this database, so the same transaction must check whether it was restored. */
  private async record(batch: EventBatch): Promise<Taken> {
    const work = (sql: Sql): Promise<Taken> => takeEvents(sql, batch);
    if (!this.watermark || !batch.messages.some(({ type }) => type === 'dev.gleaner.cluster.heartbeat'))
      return this.routine.transaction(work);
    const { result, wasRestored } = await this.watermark.guard(this.routine, work);
    if (wasRestored) this.adopted = undefined;
    return result;
  }

  /**
   * Queueing, advancing and judging. A plan that this round makes is advanced by a later one, once the rest of its
   * owner's objects have been judged. True if there may be more to do at once.
   */
  private async round(): Promise<boolean> {
    await this.adoptPolicies();
    let pending = await this.routine.read(readPending);
    if (pending.windowsDue) {
      await this.database.transaction(settleWindows);
      pending = await this.routine.read(readPending);
    }
    const waiting = pending.waiting || (pending.held && this.hasJudged);
    if (pending.touched || waiting) {
      const steps = await queueAndAdvance(this.routine, this.clock, waiting);
      if (waiting) this.hasJudged = false;
      if (steps.some(({ state }) => state === 'Running')) this.wakeSignals.commands.wake();
    }
    if (pending.touched) pending = await this.routine.read(readPending);
    if (pending.dirtyClusters.length > 0) this.hasJudged = true;
    let judged = 0;
    // Each commit waits for the disk: once someone can see a plan, no crash may change its id or restart its grace.
    for (const cluster of pending.dirtyClusters)
      judged += await this.routine.transaction((sql) => judgeNext(sql, cluster));
    this.counters.judged.inc(judged);
    if (pending.outgoing && judged === 0) this.wakeSignals.commands.wake();
    return judged > 0;
  }

  private async adoptPolicies(): Promise<void> {
    const { offered } = this;
    if (!offered) return;
    const { cluster, packed = [] } = this.feed;
    let settled: Settled;
    const isFirst = !this.hasPolicies;
    if (offered !== this.adopted)
      settled = await this.database.transaction((sql) => offerPolicies(sql, { ...offered, packed, cluster, isFirst }));
    else if (cluster !== undefined && (await this.routine.read(readPolicyCluster))?.unsettled)
      settled = await this.database.transaction(settlePolicies);
    else return;
    this.adopted = offered;
    const { changed, complaints } = settled;
    for (const complaint of complaints) this.log.warn(complaint, 'an OwnershipPolicy needs attention');
    if (changed.length > 0) this.log.info({ changed }, 'the policies changed');
    this.hasPolicies = true;
    this.wakeSignals.control.wake();
  }
}
