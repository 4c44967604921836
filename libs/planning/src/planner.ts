import { setMaxListeners } from 'node:events';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy, Optional } from '@nestjs/common';
import { Bus } from '#bus';
import { type PolicyEntry, type WindowEntry, isPolicyMessage, isWindowMessage } from '#contracts';
import { PolicyFeed } from '#policy';
import { Log, Metrics, Readiness, WakeSignal, repeat } from '#runtime';
import { Database, Watermark } from '#store';
import { ClockWatch } from './clock-watch.js';
import type { EventBatch } from './intake.js';
import { Receiver } from './intake/receiver.js';
import { PauseTimer } from './pause-timer.js';
import { type Settled, offerPolicies, settlePolicies } from './policy-sources.js';
import { poll } from './poll.js';
import type { Limits } from './schedule.js';
import { NamespaceLabels, Sender } from './sending.js';
import { type Turn, takeTurn } from './turn.js';
import { Workers } from './workers.js';

/** How soon it notices what no message announces: the end of a grace period, or another process's write. */
const TICK_MS = 1000;
const CONTROL_TICK_MS = 2000;

interface Offered {
  readonly entries: readonly PolicyEntry[];
  readonly windows?: readonly WindowEntry[];
}

/**
 * Runs the planner's five stages: intake, queueing, judging, advancing and sending. The bus calls the first, the workers
 * take clusters through the next three in turns, and the last has loops of its own. All work is in the database, and
 * every transaction is safe to repeat, so any stage may fail and several planners may run at once.
 */
@Injectable()
export class Planner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private readonly wakeSignals = {
    poll: new WakeSignal(),
    started: new WakeSignal(),
    commands: new WakeSignal(),
    control: new WakeSignal(),
  };
  private readonly routine: Database;
  private readonly sender: Sender;
  private readonly workers: Workers;
  private readonly receiver: Receiver;
  private readonly judged;
  private loops: Promise<unknown> = Promise.resolve();
  private readonly clock = new ClockWatch();
  /** The feed's last policies and windows, and those that the database is known to have. */
  private offered?: Offered;
  private adopted?: Offered;
  private hasPolicies = false;

  constructor(
    private readonly database: Database,
    bus: Bus,
    private readonly feed: PolicyFeed,
    private readonly log: Log,
    readiness: Readiness,
    metrics: Metrics,
    @Optional() watermark?: Watermark,
    @Optional() labels?: NamespaceLabels,
  ) {
    this.routine = database.routine;
    this.sender = new Sender(this.routine, bus, labels);
    this.workers = new Workers({
      log,
      signal: this.stopping.signal,
      isReady: () => this.offered === this.adopted,
      takeTurn: (limits) => this.takeTurn(limits),
    });
    this.receiver = new Receiver({
      database: this.routine,
      log,
      metrics,
      watermark,
      signal: this.stopping.signal,
      onBehind: () => this.adoptAgain(),
      onTaken: ({ messages }, clusters) => {
        if (messages.some((each) => isPolicyMessage(each) || isWindowMessage(each))) this.wakeSignals.poll.wake();
        if (clusters.length > 0) this.workers.hear(clusters);
      },
    });
    this.judged = metrics.counter('planner_judgements_total', 'Objects judged.');
    // Each cluster that waits for another try listens to it.
    setMaxListeners(0, this.stopping.signal);
    readiness.add(() => (this.hasPolicies && this.sender.hasPublishedPolicies ? undefined : 'publishing the policies'));
  }

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    const { poll, started, commands, control } = this.wakeSignals;
    this.feed.follow((entries, windows) => {
      this.offered = { entries, windows };
      poll.wake();
    }, signal);
    const loop = (
      what: string,
      step: () => Promise<boolean | void>,
      wakeSignal: WakeSignal,
      ms: number,
    ): Promise<void> => repeat(what, this.log, signal, step, () => wakeSignal.wait(ms, signal));
    const pauses = new PauseTimer(this.database, this.log, () =>
      [poll, commands].forEach((wakeSignal) => wakeSignal.wake()),
    );
    this.loops = Promise.all([
      pauses.run(signal),
      loop('look for work', () => this.poll(), poll, TICK_MS),
      this.workers.run(this.database.connections === 1),
      loop('send the commands of new plans', () => this.sender.sendStarted(), started, 60 * TICK_MS),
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
  take(batch: EventBatch): Promise<void> {
    return this.receiver.take(batch);
  }

  /** The database may have lost the policies that it was offered. */
  private adoptAgain(): void {
    this.adopted = undefined;
    this.wakeSignals.poll.wake();
  }

  /** Its commit waits for the disk: once someone can see a plan, no crash may change its id or restart its grace. */
  private async takeTurn(limits: Limits): Promise<Turn> {
    const turn = await this.routine.transaction((sql) => takeTurn(sql, limits, { clock: this.clock }));
    this.judged.inc(turn.judged);
    if (turn.isDeferred) this.wakeSignals.poll.wake();
    if (turn.hasCommands) this.wakeSignals.commands.wake();
    if (turn.outgoing.length > 0) {
      this.sender.addStarted(turn.outgoing, Date.now());
      this.wakeSignals.started.wake();
    }
    return turn;
  }

  /** True if the policies changed, which may have made more work. */
  private async poll(): Promise<boolean> {
    const { offered } = this;
    if (offered && offered !== this.adopted) {
      const { cluster, packed = [] } = this.feed;
      const offer = { ...offered, packed, cluster, isFirst: !this.hasPolicies };
      this.noteSettled(await this.database.transaction((sql) => offerPolicies(sql, offer)));
      [this.adopted, this.hasPolicies] = [offered, true];
    }
    const pending = await poll(this.database, this.clock);
    if (pending.policiesDue) this.noteSettled(await this.database.transaction(settlePolicies));
    this.workers.find(pending);
    if (pending.outgoing) this.wakeSignals.commands.wake();
    return pending.policiesDue;
  }

  private noteSettled({ changed, complaints }: Settled): void {
    for (const complaint of complaints) this.log.warn(complaint, 'an OwnershipPolicy needs attention');
    if (changed.length > 0) this.log.info({ changed }, 'the policies changed');
    this.wakeSignals.control.wake();
  }
}
